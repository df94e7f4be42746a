import numpy as np
import pytest
from scipy.special import softmax
from tiny import read_rows

from mmdoc.labels import SC, Label
from mmdoc.shipped.calibration import fit_calibration, label_offsets
from mmdoc.shipped.examples import article_examples, example, targets
from mmdoc.shipped.generation import near_misses, swaps, without_false_contradictions


def captions(count):
    return [example("caption", f"{n}.jpg", f"A red kettle, number {n}.", targets=targets(6, 1.0)) for n in range(count)]


def test_a_near_miss_changes_one_word():
    misses = list(near_misses([*captions(20), example("caption", "x.jpg", "Nothing to change.")]))
    assert len(misses) == 20
    for original, miss in zip(captions(20), misses, strict=True):
        words = zip(original.sentences[0].lower().split(), miss.sentences[0].split(), strict=True)
        assert [old for old, new in words if old != new] == ["red"] and SC.values[miss.targets["sc"]] == -1


def test_a_swap_never_keeps_its_own_picture():
    swapped = list(swaps(captions(20)))
    assert len(swapped) > 15 and all(one.picture != one.group and one.targets["mi"] == 0 for one in swapped)


def test_a_contradiction_about_something_else_becomes_unrelated():
    claims = [
        example("entailment", name, "Wrong.", targets=targets(sc=-1.0), judgment={"relation": "contradiction"})
        for name in ("near", "far")
    ]
    cosines = {"near": 0.1, "far": -0.1}
    near, far, *_ = without_false_contradictions([*claims, *swaps(captions(9))], lambda e: cosines.get(e.picture, 0))
    assert (SC.values[near.targets["sc"]], SC.values[far.targets["sc"]]) == (-1, 0)


def test_calibration_finds_how_overconfident_a_model_is():
    random, examples, outputs = np.random.default_rng(0), [], []
    for _ in range(2000):
        mi, sc = random.normal(size=8), random.normal(size=5)
        label = Label(random.choice(8, p=softmax(mi)), random.choice(SC.values, p=softmax(sc)))
        examples.append(example("article", "a.jpg", "Text", label=label))
        outputs.append({"mi": 2 * mi, "sc": sc})
    calibration = fit_calibration(examples, outputs)
    assert (calibration["mi"][0], calibration["sc"][0]) == pytest.approx((0.5, 1), abs=0.08)


def test_rare_labels_are_helped_and_absent_ones_are_not():
    examples = [example("article", "a.jpg", "Text", label=Label(4, sc)) for sc in [1.0] * 9 + [0.0]]
    offsets = dict(zip(SC.values, label_offsets(examples)["sc"], strict=True))
    assert offsets[0] > offsets[1] == offsets[-1]


def test_reserved_rows_are_never_examples(shared_data):
    reserved = {
        f"articles/{row['image']}" for row in read_rows(shared_data / "articles/pairs.jsonl") if row["reserved"]
    }
    examples = list(article_examples(shared_data))
    assert reserved and not reserved & {one.picture for one in examples}
    assert sum("origin" in one.judgment for one in examples) == 954
