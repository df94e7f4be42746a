"""The bundled sample is small, credited, and fit to train and test on."""

import json
import re
from collections import defaultdict
from pathlib import Path

import pytest
from PIL import Image

import mmdoc
from mmdoc.labels import IMAGE_TYPES, MI, SC

SAMPLE = Path(mmdoc.__file__).parent / "sample"


def read(name):
    return [json.loads(line) for line in (SAMPLE / name).read_text(encoding="utf-8").splitlines()]


PICTURES = sorted((SAMPLE / "images").iterdir())
PAIRS = read("pairs.jsonl")
LABELLED = read("labelled.jsonl")


def test_sample_is_under_five_megabytes():
    assert sum(path.stat().st_size for path in SAMPLE.rglob("*") if path.is_file()) < 5_000_000


def test_at_least_a_hundred_pictures_and_all_open():
    assert len(PICTURES) >= 100
    for path in PICTURES:
        with Image.open(path) as picture:
            picture.load()
            assert picture.format == "JPEG", path.name


def test_every_picture_is_credited_under_a_permissive_licence():
    lines = (SAMPLE / "CREDITS.md").read_text(encoding="utf-8").splitlines()
    rows = [line.strip("| ").split(" | ") for line in lines if re.match(r"\| \w+\.jpg ", line)]
    assert sorted(row[0] for row in rows) == [path.name for path in PICTURES]
    for name, author, licence, package, path in rows:
        assert author and package and path, name
        assert re.fullmatch(r"Public domain|CC0 1\.0|CC BY \d\.\d", licence), name


def test_rows_use_exactly_the_bundled_pictures():
    assert {SAMPLE / row["image"] for row in PAIRS + LABELLED} == set(PICTURES)


@pytest.mark.parametrize("scheme", [MI, SC], ids=["mi", "sc"])
def test_every_label_is_covered(scheme):
    assert {row[scheme.name] for row in LABELLED} == set(scheme.values)
    for value in scheme.values:
        pictures = [row["image"] for row in LABELLED if row[scheme.name] == value]
        assert len(pictures) >= 10, value
        assert len(set(pictures)) >= 8, value


def test_types_and_corpora_are_known():
    assert {row["type"] for row in LABELLED} <= set(IMAGE_TYPES)
    for rows in (PAIRS, LABELLED):
        assert {row["corpus"] for row in rows} == {"captions", "encyclopedia", "news"}


def test_snippets_occur_in_their_text():
    for row in LABELLED:
        assert len(row["snippets"]) <= 5
        for snippet in row["snippets"]:
            assert snippet in row["text"]


@pytest.mark.parametrize("key", ["image", "title"])
def test_the_two_files_do_not_overlap(key):
    assert not {row[key] for row in PAIRS} & {row[key] for row in LABELLED}


@pytest.mark.parametrize("key", ["title", "text"])
def test_a_title_or_text_belongs_to_one_picture(key):
    pictures = defaultdict(set)
    for row in PAIRS + LABELLED:
        pictures[row[key]].add(row["image"])
    assert [value for value, used in pictures.items() if len(used) > 1] == []
