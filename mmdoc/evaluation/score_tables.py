"""The thesis's tables of scores: 5.1 to 5.5."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mmdoc import metrics
from mmdoc.evaluation import catalogue, published
from mmdoc.evaluation.predictions import Predictions
from mmdoc.evaluation.table import Cell, Table
from mmdoc.labels import MI, SC, SCHEMES, Scheme


def chapter_5_tables(predictions: Predictions, caveat: str) -> Iterator[Table]:
    yield _accuracy(predictions, caveat)
    yield _f1(predictions, "5.2", MI)
    yield _f1(predictions, "5.3", SC)
    yield _f1_by_label(predictions, "5.4", MI)
    yield _f1_by_label(predictions, "5.5", SC)


def score(matrices: metrics.Bootstrap | None, metric: Callable, thesis: float | None = None) -> Cell:
    return Cell.of(matrices.estimate(metric) if matrices else None, thesis)


def experiment_row(predictions: Predictions, name: str, cells: dict[str, Cell]) -> dict[str, Any]:
    return {
        "experiment": name,
        **cells,
        "pairs": predictions.count(name),
        "note": predictions.why_empty(name),
    }


def _accuracy(predictions: Predictions, caveat: str) -> Table:
    rows = []
    for name in (*catalogue.TRAINED, *catalogue.RANDOM):
        cells = {
            f"accuracy_{scheme.name}": score(predictions.matrices(name, scheme), metrics.accuracy, thesis)
            for scheme, thesis in zip(SCHEMES, published.TABLE_5_1[name], strict=True)
        }
        rows.append(experiment_row(predictions, name, cells))
    note = f"{catalogue.LEGEND} A regressed SC counts as its nearest label. {caveat}".strip()
    return Table("table-5.1", "Table 5.1: accuracy, by grouped cross-validation", rows, note)


def _f1(predictions: Predictions, number: str, scheme: Scheme) -> Table:
    rows = []
    for name, (weighted, micro, macro) in published.F1[scheme.name].items():
        matrices = predictions.matrices(name, scheme)
        cells = {
            "weighted_f1": score(matrices, metrics.weighted_f1, weighted),
            "micro_f1": score(matrices, metrics.accuracy, micro),
            "macro_f1": score(matrices, metrics.macro_f1),
            "macro_f1_all_labels": score(matrices, metrics.macro_f1_all_labels, macro),
        }
        rows.append(experiment_row(predictions, name, cells))
    note = "Macro F1 averages the labels that are present; the thesis averages all labels, with absent ones as 0."
    if majority := predictions.matrices(catalogue.MAJORITY, scheme):
        note += f" Always answering the most frequent label gives macro F1 {score(majority, metrics.macro_f1)}."
    if scheme is SC:
        note += " The thesis's misplaced cells are left out."
    return Table(f"table-{number}", f"Table {number}: F1 on {scheme.name.upper()}", rows, note)


def _f1_by_label(predictions: Predictions, number: str, scheme: Scheme) -> Table:
    columns = [f"{scheme.name}_{label}" for label in scheme.names]
    tested = np.unique(predictions.rows(catalogue.FIRST))
    support = np.bincount(predictions.truth[scheme.name][tested], minlength=len(scheme))
    rows = []
    for name, thesis in published.F1_BY_LABEL[scheme.name].items():
        matrices = predictions.matrices(name, scheme)
        cells = {
            column: score(
                matrices if support[index] else None,
                lambda matrix, index=index: metrics.f1_by_class(matrix)[..., index],
                thesis[index],
            )
            for index, column in enumerate(columns)
        }
        rows.append(experiment_row(predictions, name, cells))
    samples = {
        column: Cell(count, thesis=thesis_count, digits=0)
        for column, count, thesis_count in zip(columns, support, published.TEST_SAMPLES[scheme.name], strict=True)
    }
    rows.append(experiment_row(predictions, catalogue.FIRST, samples) | {"experiment": "# Samples"})
    return Table(f"table-{number}", f"Table {number}: F1 of each {scheme.name.upper()} label", rows)
