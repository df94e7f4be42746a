"""Corpora and labels: one reader a format, each yielding a `Pair` or a `Rejected` for every row."""

from mmdoc.corpora.formats import read_corpus
from mmdoc.corpora.heuristic import heuristic_labels
from mmdoc.corpora.labelled import has_labels, read_labels

__all__ = ["has_labels", "heuristic_labels", "read_corpus", "read_labels"]
