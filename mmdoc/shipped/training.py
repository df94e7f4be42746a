"""Training the relation network on the shipped model's examples, and scoring examples with it."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mmdoc.models.relation import build_relation_encoder
from mmdoc.scoring.score import Score, score_of
from mmdoc.shipped.examples import Example
from mmdoc.shipped.generation import swaps, without_false_contradictions
from mmdoc.training.classifier import classifier_trainer, predict
from mmdoc.training.loop import Task, fit
from mmdoc.training.relation import RelationBatcher
from mmdoc.training.sampling import Sampler
from mmdoc.training.schedule import Schedule
from mmdoc.training.trainer import Trainer

SETTINGS = {"classifier.batch_size": 96, "classifier.steps": 1200}
# How many of a batch's 96 pairs come from each kind of example.
MIX = {
    "article": 16,
    "swapped article": 2,
    "description": 3.5,
    "editorial caption": 1.5,
    "caption": 9,
    "near miss": 4,
    "swapped caption": 9,
    "entailment": 18,
    "expert": 20,
    "crowd yes": 6,
    "crowd no": 7,
}


def train(name: str, batcher: RelationBatcher, examples: Sequence[Example]) -> Trainer:
    """For a fixed number of steps. Swaps and the bank come from these examples alone."""
    settings = batcher.settings
    # Half of the bank is from articles and half from captions, as the pairs that users bring are.
    bank = batcher.bank(*([e for e in examples if e.source == source] for source in ("article", "caption")))
    trainer = classifier_trainer(
        lambda: build_relation_encoder(bank, settings.relation), settings.classifier, settings.seed
    )
    examples = without_false_contradictions([*examples, *swaps(examples)], lambda e: batcher.cosines(e).max())
    sampler = Sampler([example.source for example in examples], settings.classifier.batch_size, settings.seed, MIX)
    task = Task(
        name,
        Schedule(settings.classifier.model_copy(update={"validations": 1}), len(examples)),
        lambda step: batcher.batch([examples[row] for row in sampler(step)]),
        lambda: {"criterion": 0.0},  # nothing is chosen: the one validation comes after the last step
    )
    with tempfile.TemporaryDirectory() as folder:
        fit(trainer, task, Path(folder), quiet=True)
    return trainer


def outputs_of(trainer: Trainer, batcher: RelationBatcher, examples: Sequence[Example]) -> list[dict[str, np.ndarray]]:
    outputs = predict(trainer, batcher, examples)
    return [dict(zip(outputs, row, strict=True)) for row in zip(*outputs.values(), strict=True)]


def scores_of(batcher: RelationBatcher, examples: Sequence[Example], outputs: Sequence[dict]) -> list[Score]:
    return [
        score_of(own, batcher.parts(example.sentences)[own["evidence"]].sentence)
        for example, own in zip(examples, outputs, strict=True)
    ]
