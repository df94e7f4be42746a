"""Scores of a classifier, from confusion matrices (..., true, predicted), and intervals for any score."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

RESAMPLES = 2000


class Estimate(NamedTuple):
    """A score with the ends of its 95% interval."""

    value: float
    low: float
    high: float


def confusion(true: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    return np.bincount(true * classes + predicted, minlength=classes**2).reshape(classes, classes)


def accuracy(matrix: np.ndarray) -> np.ndarray:
    """Also the micro F1: with one label a pair, the two are the same."""
    return np.trace(matrix, axis1=-2, axis2=-1) / matrix.sum((-2, -1))


def f1_by_class(matrix: np.ndarray) -> np.ndarray:
    """0 for a class that is neither present nor predicted."""
    return 2 * np.diagonal(matrix, axis1=-2, axis2=-1) / np.maximum(matrix.sum(-1) + matrix.sum(-2), 1e-12)


def macro_f1(matrix: np.ndarray) -> np.ndarray:
    """The mean over the classes that are present in the truth."""
    return f1_by_class(matrix).sum(-1) / (matrix.sum(-1) > 0).sum(-1)


def macro_f1_all_labels(matrix: np.ndarray) -> np.ndarray:
    """The mean over every class, with absent ones as 0, which is how the thesis's figures are computed."""
    return f1_by_class(matrix).mean(-1)


def weighted_f1(matrix: np.ndarray) -> np.ndarray:
    return (f1_by_class(matrix) * matrix.sum(-1)).sum(-1) / matrix.sum((-2, -1))


class Bootstrap:
    """Intervals for scores of `values` summed over pairs, by drawing whole groups with replacement.

    Pairs that share a picture or an article are not independent, and drawing them one by one would give
    intervals that are too narrow. The same groups always give the same draws, so differences are paired.
    """

    def __init__(self, values: np.ndarray, groups: Sequence[str] | np.ndarray) -> None:
        names, members = np.unique(np.asarray(groups), return_inverse=True)
        sums = np.zeros((len(names), *values.shape[1:]))
        np.add.at(sums, members, values)
        random, even = np.random.default_rng(0), np.full(len(names), 1 / len(names))
        draws = (random.multinomial(len(names), even, RESAMPLES // 10) for _ in range(10))
        self.total = sums.sum(0)
        self.resampled = np.concatenate([np.tensordot(draw, sums, 1) for draw in draws])

    def estimate(self, score: Callable[[np.ndarray], np.ndarray]) -> Estimate:
        low, high = np.percentile(score(self.resampled), (2.5, 97.5))
        return Estimate(float(score(self.total)), float(low), float(high))


def estimate_by_rows(score: Callable[[np.ndarray], float], groups: Sequence[str], resamples: int = 500) -> Estimate:
    """As `Bootstrap`, for a score that is no function of sums, such as a rank correlation. It is given row numbers."""
    _, members = np.unique(np.asarray(groups), return_inverse=True)
    rows, count, random = np.arange(len(members)), members.max() + 1, np.random.default_rng(0)
    draws = random.multinomial(count, np.full(count, 1 / count), resamples)
    low, high = np.nanpercentile([score(rows.repeat(draw[members])) for draw in draws], (2.5, 97.5))
    return Estimate(float(score(rows)), float(low), float(high))
