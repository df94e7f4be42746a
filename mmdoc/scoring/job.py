"""Scoring a whole corpus: every row in, the same rows out with their scores."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from mmdoc.corpora import is_part_of, read_corpus
from mmdoc.errors import MmdocError
from mmdoc.pair import Row
from mmdoc.progress import bar, say
from mmdoc.scoring.output import Layout, check_suffix, write_rows
from mmdoc.scoring.score import COLUMNS, Score
from mmdoc.scoring.scorer import Scorer

_KINDS = dict(zip(COLUMNS, (int, float, float, float, float, str, str, str), strict=True))


def score_pair(image: str, text: str, scorer: Scorer, target: Path | None) -> Score:
    """Also writes the pair as a table of one row, if there is a `target`."""
    if target:
        check_suffix(target)
    score = scorer.score(image, text)
    if target:
        layout = Layout({name: {kind} for name, kind in ({"image": str, "text": str} | _KINDS).items()})
        write_rows(target, layout, [{"image": image, "text": text, **dataclasses.asdict(score)}])
    return score


def score_corpus(name: str, scorer: Scorer, target: Path | TextIO, **columns: str | None) -> None:
    """Raises `MmdocError`, after writing, if not one row could be scored."""
    if isinstance(target, Path):
        check_suffix(target)
        if is_part_of(target, name):
            raise MmdocError(f"{target} is the input, or would be read as part of it; write the scores to another file")
    layout, total = _survey(name, read_corpus(name, **columns))
    errors: Counter[str] = Counter()
    first_error = ""

    def scored() -> Iterator[dict[str, Any]]:
        nonlocal first_error
        rows, again = itertools.tee(read_corpus(name, **columns))
        for score, row in zip(bar(scorer.score_many(again), "scoring", total=total, unit=" pairs"), rows, strict=True):
            if score.error:
                errors[score.error.partition(":")[0]] += 1
                first_error = first_error or f"{row.id}: {score.error}"
            yield {**row.fields, **dataclasses.asdict(score)}

    write_rows(target, layout, scored())
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in errors.most_common())
    if errors.total() == total:
        raise MmdocError(f"no row of {name} could be scored: {kinds}. The first is {first_error}")
    say(f"Scored {total - errors.total():,} of {total:,} rows" + f"; not scored: {kinds}" * bool(errors))


def _survey(name: str, rows: Iterator[Row]) -> tuple[Layout, int]:
    """Reading is cheap beside scoring, and a fault of the whole file then shows before any time is spent."""
    layout, total = Layout(), 0
    for row in rows:
        layout.add(row.fields)
        total += 1
    if not total:
        raise MmdocError(f"{name} has no rows")
    # A table that has all our columns is our own output, and is scored afresh. Otherwise they are the user's.
    taken = [column for column in COLUMNS if column in layout.kinds]
    if taken and len(taken) < len(COLUMNS):
        raise MmdocError(f"{name} has a column {taken[0]!r}, which the scores would replace; rename it")

    if Path(name).suffix.lower() in (".csv", ".tsv", ".tab", ".txt"):
        layout.verbatim = set(layout.kinds) - set(COLUMNS)
    layout.kinds |= {column: {kind} for column, kind in _KINDS.items()}
    layout.arrow_types = {column: kind for column, kind in layout.arrow_types.items() if column not in COLUMNS}
    return layout, total
