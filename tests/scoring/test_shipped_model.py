"""The shipped weights on the real SigLIP, with pictures that they were not trained on."""

import re
import shlex
from pathlib import Path

import pytest

import mmdoc
from mmdoc.pipeline.recipe import SAMPLE

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def scorer(real_siglip):
    return mmdoc.Scorer()


def test_the_readme_shows_the_real_answer(scorer):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    command, shown = re.search(r"\$ (mmdoc score --image .*?)\n(.*?)\n```", readme, re.DOTALL).groups()
    *_, image, _, text = shlex.split(command)
    found, number = str(scorer.score(ROOT / image, text)), r"\d\.\d\d"
    assert re.sub(number, "", found) == re.sub(number, "", shown)
    # Processors round int8 arithmetic a little differently.
    assert [*map(float, re.findall(number, found))] == pytest.approx([*map(float, re.findall(number, shown))], abs=0.03)


def test_right_wrong_and_unrelated_captions_are_told_apart(scorer):
    texts = ("A red double-decker bus.", "A blue double-decker bus.", "A cat sleeps on a sofa.")
    right, wrong, unrelated = scorer.score_many((SAMPLE / "images/red_bus.jpg", text) for text in texts)
    assert right.describes > wrong.describes > unrelated.describes
    assert (right.sc_label, right.image_type) == (1, "Drawing") and right.sc_score > wrong.sc_score + 0.3
    assert (unrelated.mi_label, unrelated.sc_label) == (0, 0) and abs(unrelated.sc_score) < 0.2
