"""Corpora and labels: one reader a format, each yielding a `Pair` or a `Rejected` for every row."""

from mmdoc.corpora.formats import is_part_of, read_corpus
from mmdoc.corpora.heuristic import heuristic_labels
from mmdoc.corpora.labelled import has_labels, read_labels

__all__ = ["has_labels", "heuristic_labels", "is_part_of", "read_corpus", "read_labels"]
