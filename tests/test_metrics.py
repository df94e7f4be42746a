import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from mmdoc import metrics


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1))
def test_scores_are_scikit_learns(answers):
    true, predicted = np.array(answers).T
    matrix = metrics.confusion(true, predicted, 5)
    for score, average, labels in (
        (metrics.accuracy, "micro", None),
        (metrics.weighted_f1, "weighted", None),
        (metrics.macro_f1, "macro", np.unique(true)),
        (metrics.macro_f1_all_labels, "macro", range(5)),
    ):
        expected = f1_score(true, predicted, average=average, labels=labels, zero_division=0)
        assert score(matrix) == pytest.approx(expected)


def test_the_interval_is_the_binomial_one_and_copies_in_a_group_do_not_narrow_it():
    right = np.arange(93) < 58

    def estimate(copies):
        values = np.tile(np.stack([right, np.ones(93)], axis=1), (copies, 1))
        return metrics.Bootstrap(values, np.tile(np.arange(93), copies)).estimate(lambda t: t[..., 0] / t[..., 1])

    assert (estimate(1).high - estimate(1).low) / 2 == pytest.approx(0.098, abs=0.01)
    assert estimate(5) == pytest.approx(estimate(1))
