"""The scores of the model card, each on the examples that it applies to."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import stats
from sklearn.metrics import roc_auc_score

from mmdoc import metrics
from mmdoc.labels import SCHEMES, Scheme
from mmdoc.scoring.score import Score
from mmdoc.shipped.examples import Example
from mmdoc.training.relation import is_snippet


class Measure(NamedTuple):
    name: str
    groups: list[str]  # of its rows
    score: Callable[[np.ndarray], float]  # on a choice of its rows
    trivial: float | None  # what an answer that looks at nothing gets


def measures(examples: Sequence[Example], scores: Sequence[Score]) -> Iterator[Measure]:
    def where(test: Callable[[Example], Any]) -> tuple[list[Any], list[Any]]:
        rows = [row for row, example in enumerate(examples) if test(example)]
        return [examples[row] for row in rows], [scores[row] for row in rows]

    def of_source(source: str) -> tuple[list[Any], list[Any]]:
        return where(lambda example: example.source == source)

    articles = where(lambda example: "origin" in example.judgment)
    for scheme in SCHEMES:
        yield _macro_f1(scheme, *articles)
    for scheme in SCHEMES:
        truth = [scheme.scale[example.label.index(scheme)] for example in articles[0]]
        name = f"{scheme.name}_score"
        yield _agreement(f"Rank correlation of {name}", articles, name, truth, stats.spearmanr)

    rated, said = where(lambda example: "ratings" in example.judgment)
    if rated:  # each of the three ratings is a row of its own
        truth = [example.judgment["ratings"][rater] for rater in range(3) for example in rated]
        yield _agreement("Flickr8k-Expert tau-c of describes", (rated * 3, said * 3), "describes", truth, _tau_c)
        voted = where(lambda example: "yes" in example.judgment)
        truth = [example.judgment["yes"] for example in voted[0]]
        yield _agreement("CrowdFlower tau-b of describes", voted, "describes", truth, stats.kendalltau)
        judged = where(lambda example: example.judgment.get("relation") in ("entailment", "contradiction"))
        truth = [example.judgment["relation"] == "entailment" for example in judged[0]]
        name = "Entailment against contradiction, AUC of sc_score"
        yield _agreement(name, judged, "sc_score", truth, lambda *both: [roc_auc_score(*both)], trivial=0.5)
        chosen, said = where(lambda example: example.judgment.get("relation") == "contradiction")
        yield _share("A contradiction has an sc_label below 0", chosen, [score.sc_label < 0 for score in said], None)
        chosen, said = where(lambda example: example.judgment.get("ratings") == [1, 1, 1])
        yield _share("A caption rated unrelated has sc_label 0", chosen, [score.sc_label == 0 for score in said], None)

    kinds = [example.label.type for example in articles[0]]
    right = [kind == score.image_type for kind, score in zip(kinds, articles[1], strict=True)]
    yield _share("Image type accuracy", articles[0], right, max(map(kinds.count, kinds)) / len(kinds))
    # In a description every sentence is evidence, which would flatter the score.
    marked, said = where(lambda e: e.judgment.get("origin") in ("natural", "swapped") and e.label and e.label.snippets)
    right = [is_snippet(score.evidence, e.label.snippets) for e, score in zip(marked, said, strict=True)]
    first = np.mean([is_snippet(example.sentences[0], example.label.snippets) for example in marked])
    yield _share("Evidence is a labelled snippet", marked, right, float(first))

    for name, column, better, worse in (
        (
            "A description has a higher mi_score than the editorial caption",
            "mi_score",
            "description",
            "editorial caption",
        ),
        ("An article has a higher sc_score than its contradicting rewrite", "sc_score", "faithful", "contradicting"),
    ):
        (chosen, high), (_, low) = of_source(better), of_source(worse)
        lead = np.array([getattr(one, column) - getattr(other, column) for one, other in zip(high, low, strict=True)])
        yield _share(name, chosen, (np.sign(lead) + 1) / 2, 0.5)


def _tau_c(truth: np.ndarray, answers: np.ndarray) -> Any:
    return stats.kendalltau(truth, answers, variant="c")


def _macro_f1(scheme: Scheme, examples: list[Any], scores: list[Score]) -> Measure:
    true = np.array([example.label.index(scheme) for example in examples])
    said = np.array([scheme.values.index(getattr(score, f"{scheme.name}_label")) for score in scores])

    def score(rows: np.ndarray, answers: np.ndarray = said) -> float:
        return float(metrics.macro_f1(metrics.confusion(true[rows], answers[rows], len(scheme))))

    majority = score(np.arange(len(true)), np.full_like(true, np.bincount(true).argmax()))
    return Measure(f"Macro F1 of {scheme.name}_label", [example.group for example in examples], score, majority)


def _agreement(
    name: str, scored: tuple[list[Any], list[Score]], column: str, truth: Any, statistic: Callable, trivial: float = 0
) -> Measure:
    true, said = np.array(truth), np.array([getattr(score, column) for score in scored[1]])
    return Measure(name, [e.group for e in scored[0]], lambda rows: statistic(true[rows], said[rows])[0], trivial)


def _share(name: str, examples: Sequence[Example], right: Any, trivial: float | None) -> Measure:
    values = np.array(right, float)
    return Measure(name, [example.group for example in examples], lambda rows: values[rows].mean(), trivial)


def calibration_errors(examples: Sequence[Example], scores: Sequence[Score]) -> dict[str, float]:
    """Sorted by a score and cut into tenths: how far, on average, a tenth's mean score is from its mean truth."""
    pairs = defaultdict(list)
    for example, score in zip(examples, scores, strict=True):
        if example.label and "origin" in example.judgment:
            for scheme in SCHEMES:
                name = f"{scheme.name}_score"
                pairs[name].append((getattr(score, name), scheme.scale[example.label.index(scheme)]))
        elif example.source == "expert":
            pairs["describes"].append((score.describes, example.targets["describes"]))
    tenths = {name: np.array_split(np.array(sorted(rows)), 10) for name, rows in sorted(pairs.items())}
    return {
        name: float(np.mean([abs(np.subtract(*part.mean(axis=0))) for part in parts])) for name, parts in tenths.items()
    }
