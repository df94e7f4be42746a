"""Training the classifier (thesis 5.2)."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import ops

from mmdoc.config import ClassifierSettings
from mmdoc.labels import SC, SCHEMES, Scheme
from mmdoc.metrics import confusion, macro_f1
from mmdoc.models.classifier import build_classifier, predicted_classes
from mmdoc.models.encoder import encoder_of
from mmdoc.models.losses import cross_entropy, distance_aware_loss, squared_error
from mmdoc.records.schema import Record
from mmdoc.splits import assign_folds
from mmdoc.training.batches import Batcher, classes_of
from mmdoc.training.checkpoint import load_model
from mmdoc.training.loop import Task
from mmdoc.training.sampling import Sampler
from mmdoc.training.schedule import Schedule
from mmdoc.training.strategy import default_strategy
from mmdoc.training.trainer import Term, Trainer, collect

VALIDATION_FOLDS = 8  # an eighth of the training pairs choose the step whose weights are kept


def classifier_objective(settings: ClassifierSettings) -> dict[str, Term]:
    def term(scheme: Scheme) -> Term:
        def per_pair(batch: Any, outputs: Any) -> Any:
            classes, output = batch[scheme.name], outputs[scheme.name]
            if scheme is SC and settings.sc == "regression":
                return squared_error(ops.take(ops.array(SC.values), classes[:, None]), output)
            if settings.loss == "distance_aware":
                return distance_aware_loss(classes, output, scheme, settings.distance_anchor)
            return cross_entropy(classes, output)

        return Term(per_pair)

    return {scheme.name: term(scheme) for scheme in SCHEMES}


def classifier_trainer(autoencoder: Path, settings: ClassifierSettings, seed: int) -> Trainer:
    """New heads on the encoder of a saved autoencoder."""
    strategy = default_strategy()
    keras.utils.set_random_seed(seed)
    with strategy.scope():
        model = build_classifier(encoder_of(load_model(autoencoder)), settings)
    return Trainer(strategy, model, classifier_objective(settings), settings)


def folds_of(records: Sequence[Record], count: int, seed: int) -> np.ndarray:
    """Folds of whole groups, stratified by MI and SC as the thesis's split is."""
    strata = zip(*classes_of(records).values(), strict=True)
    groups = [record.group for record in records]
    return assign_folds(groups, strata, min(count, len(set(groups))), seed)


def predict(trainer: Trainer, batcher: Batcher, records: Sequence[Record]) -> dict[str, np.ndarray]:
    """Each head's output for each record."""
    return collect(trainer.predict, batcher.one_pass(records, 2 * trainer.settings.batch_size, redraw=False))


def confusions(trainer: Trainer, batcher: Batcher, records: Sequence[Record]) -> dict[str, np.ndarray]:
    truth, outputs = classes_of(records), predict(trainer, batcher, records)
    return {
        scheme.name: confusion(truth[scheme.name], predicted_classes(outputs[scheme.name]), len(scheme))
        for scheme in SCHEMES
    }


def classifier_task(name: str, trainer: Trainer, batcher: Batcher, records: Sequence[Record]) -> Task:
    """Sets some of `records`, which must span two groups or more, aside for validation."""
    folds = folds_of(records, VALIDATION_FOLDS, batcher.settings.data.seed)
    sizes = np.bincount(folds)
    # One group can fill most of a fold, so take the fold that is nearest to its share.
    chosen = min(np.unique(folds), key=lambda fold: abs(sizes[fold] - len(records) / VALIDATION_FOLDS))
    training = [record for record, fold in zip(records, folds, strict=True) if fold != chosen]
    validation = [record for record, fold in zip(records, folds, strict=True) if fold == chosen]
    sampler = Sampler([""] * len(training), trainer.settings.batch_size, batcher.settings.seed)

    def validate() -> dict[str, float]:
        matrices = confusions(trainer, batcher, validation)
        scores = {f"macro_f1_{head}": float(macro_f1(matrix)) for head, matrix in matrices.items()}
        return scores | {"criterion": 1 - sum(scores.values()) / len(scores)}

    return Task(
        name,
        Schedule(trainer.settings, len(training)),
        lambda step: batcher.batch([training[row] for row in sampler(step)], redraw=False, step=step),
        validate,
    )
