from collections import Counter

import pytest

from mmdoc.corpora import has_labels, read_corpus, read_labels
from mmdoc.errors import MmdocError
from mmdoc.labels import Label
from mmdoc.pair import Pair

HEADER = "image;text;MI;Sc;type;snippets;valid\n"


def pairs_of(path):
    return [row for row in read_corpus(path) if isinstance(row, Pair)]


@pytest.mark.parametrize(
    ("cells", "label"),
    [
        ("4;0.5", Label(4, 0.5)),
        ("4,0; \u22120,5 ;PHOTOGRAPH;;TRUE", Label(4, -0.5, "Photograph")),
        ('7;+1;bar chart;["One.", "Two."]', Label(7, 1, "Chart Bar Chart", ("One.", "Two."))),
        ("0;0;;['One.']", Label(0, 0, "", ("One.",))),
        ('1;-1;;"[1] One.\nTwo."', Label(1, -1, "", ("[1] One.", "Two."))),
        (";", None),
    ],
)
def test_spellings(write, cells, label):
    (pair,) = read_labels(write("t.csv", f"{HEADER}a.jpg;x;{cells}\n"), [])
    assert pair.label == label


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ("8;1", "mi is '8'"),
        ("2.5;1", "mi is"),
        ("nan;1", "mi is"),
        ("4;", "sc is blank"),
        ("4;0.3", "sc is"),
        ("4;1;Selfie", "type is"),
        ("4;1;;;maybe", "valid is"),
    ],
)
def test_bad_labels_reject_their_row_but_not_its_pair(write, cells, cause):
    path = write("t.csv", f"{HEADER}a.jpg;x;{cells}\n")
    (row,) = read_labels(path, [])
    assert row.reason.startswith(f"invalid label: {cause}")
    assert [pair.label for pair in read_corpus(path)] == [None]


def test_invalid_rows_keep_their_source(write):
    rows = read_labels(write("birds.csv", f"{HEADER}a.jpg;x;4;1;;;no\na.jpg;;;;;;FALSE\n"), [])
    assert [(row.kind, row.fields["source"]) for row in rows] == [("marked invalid", "birds")] * 2


def test_the_five_step_scale_is_refused_before_any_row(write):
    table = write("t.csv", HEADER + "a.jpg;x;1;1\n" * 200 + "a.jpg;x;0,75;1\n")
    export = write("a.jsonl", [{"mi": 1.0, "sc": 1.0, "name": "a", "train": True}])
    for path in (table, export):
        with pytest.raises(MmdocError, match="five-step scale"):
            next(read_labels(path, []))


def test_one_slip_is_not_the_five_step_scale(write):
    good, bad = read_labels(write("t.csv", f"{HEADER}a.jpg;x;4;1\na.jpg;x;0.5;1\n"), [])
    assert (good.label, bad.kind) == (Label(4, 1), "invalid label")


def test_has_labels(write, tmp_path):
    unlabelled = write("u.csv", "image,text,mi\na.jpg,x,4\n")
    annotations = write("a.jsonl", [{"mi": 1, "sc": 1, "name": "a", "train": True}])
    assert has_labels(write("t.csv", f"{HEADER}a.jpg;x;4;1\n"))
    assert not any(map(has_labels, [unlabelled, annotations, tmp_path, tmp_path / "gone.csv", "tfds:coco_captions"]))
    with pytest.raises(MmdocError, match="'mi' and 'sc'"):
        list(read_labels(unlabelled, []))


def test_bbc_annotations_join_on_side_and_name(write, bbc_folder):
    label = {"sc": -0.5, "mi": 5, "snippets": ["Rivers"], "type": "Photograph", "name": "Floods!_1"}
    rows = [
        {**label, "train": True},
        {**label, "train": False},
        {**label, "train": True},
        {**label, "train": True, "name": "x"},
    ]
    path = write("a.jsonl", rows)
    train, test, *bad = read_labels(path, pairs_of(bbc_folder))
    assert (train.text, test.text) == ("Floods\nRivers rose.", "Floods\nRivers fell.")
    assert train.label == Label(5, -0.5, "Photograph", ("Rivers",))
    assert [row.kind for row in bad] == ["repeated label", "no matching pair"]
    assert "bbc corpus is not among" in next(read_labels(path, [])).reason


@pytest.mark.parametrize(
    ("changes", "outcome"),
    [
        ({"name": "Blue%20sky.png", "section": "Article"}, "Air"),
        ({"name": "Lung.png", "section": "Uses"}, "Uses"),
        ({"name": "Lung.svg", "section": "Tyres"}, "Tyres"),
        ({"name": "Lung.png", "section": "Article"}, "no matching pair"),
        ({"name": "Word.png", "section": "Article"}, "no matching pair"),
        ({"name": "Lung.png", "section": "Uses", "id": 8}, "no matching pair"),
        ({"name": "Urn.png", "section": "Greeks"}, "ambiguous label"),
        ({"name": "Gone.png", "section": "Uses", "valid": False}, "marked invalid"),
    ],
)
def test_wiki_annotations_join_on_article_picture_and_section(write, wiki_file, changes, outcome):
    annotation = {
        "sc": 1.0,
        "mi": 4,
        "id": 7,
        "valid": True,
        **changes,
        "name": f"/wiki/File:{changes['name']}",
    }
    (row,) = read_labels(write("a.jsonl", [annotation]), pairs_of(wiki_file))
    if isinstance(row, Pair):
        assert (row.blocks[0].text, row.label) == (outcome, Label(4, 1))
    else:
        assert (row.kind, row.fields["source"]) == (outcome, "simplewiki")


def test_all_model_labelled_articles_load(shared_data):
    counts = Counter(pair.label.mi for pair in read_labels(shared_data / "articles/labelled.jsonl", []))
    assert [counts[value] for value in range(8)] == [76, 49, 149, 191, 296, 147, 12, 34]
