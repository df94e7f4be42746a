import dataclasses

import numpy as np
import pytest
import tiny

from mmdoc import metrics
from mmdoc.evaluation import catalogue, published
from mmdoc.evaluation.predictions import FORMAT, Predictions
from mmdoc.evaluation.shallow import svm_predictions
from mmdoc.evaluation.table import Cell, Table
from mmdoc.files import write_json
from mmdoc.labels import MI, SC, SCHEMES, Label


def predictions(folder, mi, sc, first):
    pairs = [
        {"source": "x", "group": str(number), **dataclasses.asdict(Label(int(one), float(other)))}
        for number, (one, other) in enumerate(zip(mi, sc, strict=True))
    ]
    write_json(folder / "predictions.json", {"pairs": pairs, "experiments": {catalogue.FIRST: first}}, FORMAT)
    return Predictions(folder)


def test_the_random_baselines_are_the_thesis_on_its_label_counts(tmp_path):
    mi, sc = np.repeat(MI.values, [44, 0, 7, 52, 467, 157, 100, 8]), np.repeat(SC.values, [7, 31, 110, 139, 548])
    found = predictions(tmp_path, mi, sc, {"empty": "not run"})
    for name in catalogue.RANDOM:
        accuracies = [metrics.accuracy(found.matrices(name, scheme).total) for scheme in SCHEMES]
        assert accuracies == pytest.approx(published.TABLE_5_1[name], abs=1e-4)


def test_repeats_are_averaged_and_each_pair_counts_once(tmp_path):
    found = predictions(tmp_path, [3, 4, 5], [1, 1, 1], {"rows": [0, 1, 1, 0], "mi": [3, 4, 4, 4]})
    matrix = found.matrices(catalogue.FIRST, MI).total
    assert (found.count(catalogue.FIRST), matrix.sum(), metrics.accuracy(matrix)) == (2, 2, 0.75)


def test_the_svm_separates_what_can_be_separated():
    classes = np.arange(30) % 3
    features = np.eye(3)[classes] + np.random.default_rng(0).normal(0, 0.05, (30, 3))
    assert svm_predictions(features, classes, list(map(str, range(30))), np.eye(3)).tolist() == [0, 1, 2]
    assert svm_predictions(features, classes * 0 + 2, list(map(str, range(30))), np.eye(3)).tolist() == [2, 2, 2]


def test_users_text_stays_text_in_every_format(tmp_path):
    name = "=cmd|a_b <i>\\input{x} 5% [a](b)"
    rows = [{"source": name, "score": Cell(0.5, (0.4, 0.6), 0.7)}, {"source": "-0.5", "score": Cell()}]
    Table("t", "Title", rows).write(tmp_path)
    assert tiny.read_rows(tmp_path / "t.csv") == [
        {
            "source": f"'{name}",
            "score": "0.5",
            "score_low": "0.4",
            "score_high": "0.6",
            "score_thesis_other_data": "0.7",
        },
        {"source": "-0.5", "score": "", "score_low": "", "score_high": "", "score_thesis_other_data": ""},
    ]
    assert r"=cmd\|a_b \<i\>\\input{x} 5% [a]\(b) | 0.500 [0.400, 0.600] (0.700†)" in (tmp_path / "t.md").read_text()
    assert r"a\_b \textless{}i\textgreater{}\textbackslash{}input\{x\} 5\%" in (tmp_path / "t.tex").read_text()
