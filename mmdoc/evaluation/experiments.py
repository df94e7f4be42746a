"""Running every experiment by grouped cross-validation, and storing what each predicted for each pair."""

import dataclasses
import functools
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mmdoc.evaluation import catalogue
from mmdoc.evaluation.catalogue import FIRST, NETWORKS, Network
from mmdoc.evaluation.predictions import FORMAT
from mmdoc.evaluation.shallow import forest_predictions, source_and_length, svm_predictions
from mmdoc.files import fingerprint, read_json, write_json
from mmdoc.metrics import weighted_f1
from mmdoc.models.classifier import predicted_classes
from mmdoc.models.encoder import encoder_of
from mmdoc.progress import say
from mmdoc.records.schema import Record
from mmdoc.training.batches import Batcher, classes_of
from mmdoc.training.checkpoint import load_model
from mmdoc.training.classifier import classifier_task, classifier_trainer, confusions, folds_of, predict
from mmdoc.training.loop import fit
from mmdoc.training.trainer import collect, compile_for_batches, inputs_of


class Fold(NamedTuple):
    name: str
    train: np.ndarray  # rows of the labelled records
    test: np.ndarray


def run_experiments(folder: Path, records: Sequence[Record], batcher: Batcher, start: Path) -> None:
    """Write `predictions.json`. Each fold's result is kept as it ends, so a killed run carries on."""
    if (folder / "predictions.json").exists():  # killed while clearing up
        return
    runner = _Runner(folder / "folds", records, batcher, start)
    experiments: dict[str, dict[str, Any]] = {}
    experiments[catalogue.SVM_ON_AUTOENCODER] = runner.cross_validate(
        catalogue.SVM_ON_AUTOENCODER, "all", lambda fold: runner.svm(fold, runner.autoencoder_embeddings)
    )
    # Experiments that differ only in their pairs follow each other, and share one compiled training step.
    for name, network in sorted(NETWORKS.items(), key=lambda item: item[1][:2]):
        if name == catalogue.WITHOUT_COCO and runner.members("judged").all():
            continue
        experiments[name] = runner.cross_validate(name, network.pairs, functools.partial(runner.network, name))
    for name, method in (
        (catalogue.SVM_ON_CLASSIFIER, lambda fold: runner.svm(fold, np.load(runner.embeddings_path(fold)))),
        (catalogue.SOURCE_AND_LENGTH, runner.forest),
    ):
        experiments[name] = runner.cross_validate(name, "all", method)

    pairs = [
        {"id": record.id, "source": record.source, "group": record.group, **dataclasses.asdict(record.label)}
        for record in records
        if record.label
    ]
    write_json(folder / "predictions.json", {"pairs": pairs, "experiments": experiments}, FORMAT)
    shutil.rmtree(runner.scratch, ignore_errors=True)


class _Runner:
    def __init__(self, scratch: Path, records: Sequence[Record], batcher: Batcher, start: Path) -> None:
        self.scratch = scratch
        self.records = records
        self.batcher = batcher
        self.start = start
        self.settings = batcher.settings
        self.truth = classes_of(records)
        self.groups = np.array([record.group for record in records])
        # Labelled pairs that pretraining has seen are trained on in every fold, and never tested.
        self.testable = np.array([record.split == "labelled" for record in records], bool)
        self.compiled = functools.lru_cache(1)(self._compile)

    def members(self, pairs: str) -> np.ndarray:
        tests = {
            "all": lambda label: True,
            "photographs": lambda label: label.type == "Photograph",
            "judged": lambda label: not label.heuristic,
        }
        return np.array([tests[pairs](record.label) for record in self.records], bool)

    def pick(self, rows: np.ndarray) -> list[Record]:
        return [self.records[row] for row in rows]

    def folds(self, members: np.ndarray) -> Iterator[Fold]:
        rows = np.flatnonzero(members & self.testable)
        for repeat in range(self.settings.evaluation.repeats):
            numbers = folds_of(self.pick(rows), self.settings.evaluation.folds, self.settings.data.seed + repeat)
            for number in np.unique(numbers):
                test = rows[numbers == number]
                yield Fold(f"{repeat + 1}.{number + 1}", np.setdiff1d(np.flatnonzero(members), test), test)

    def cross_validate(self, name: str, pairs: str, method: Callable[[Fold], dict[str, list]]) -> dict[str, Any]:
        members, settings = self.members(pairs), self.settings.evaluation
        tested = members & self.testable
        groups, least_groups = len(set(self.groups[tested])), 2 * settings.folds
        if tested.sum() < settings.min_pairs or groups < least_groups:
            kind = "labelled photographs" if pairs == "photographs" else "labelled pairs"
            return {
                "empty": f"too few pairs: {tested.sum()} {kind} in {groups} groups can be tested, "
                f"and it takes {settings.min_pairs} in {least_groups}"
            }

        say(f"experiments: {name}, on {tested.sum():,} pairs")
        joined: dict[str, list] = defaultdict(list)
        for fold in self.folds(members):
            path = self.scratch / f"{fingerprint(name, fold.name)}.json"
            if not path.exists():
                write_json(path, {"rows": fold.test.tolist(), **method(fold)}, FORMAT)
            for key, values in read_json(path, FORMAT).items():
                joined[key] += values
        return joined

    def _compile(self, network: Network) -> tuple[Any, Callable[[], None], Callable[[], np.ndarray]]:
        """A trainer, a function that puts it back to its start, and one that embeds every pair with it."""
        settings = self.settings.classifier.model_copy(update={"loss": network.loss, "sc": network.sc})
        trainer = classifier_trainer(lambda: load_model(self.start), settings, self.settings.seed)
        initial = [variable.numpy() for variable in trainer.variables]
        encoder = encoder_of(trainer.model)
        encode = compile_for_batches(lambda batch: encoder(inputs_of(encoder, batch)))

        def reset() -> None:
            for variable, value in zip(trainer.variables, initial, strict=True):
                variable.assign(value)

        def embed() -> np.ndarray:
            return collect(encode, self.batcher.one_pass(self.records, settings.batch_size, redraw=False))

        return trainer, reset, embed

    def network(self, name: str, fold: Fold) -> dict[str, list]:
        trainer, reset, embed = self.compiled(NETWORKS[name]._replace(pairs="all"))
        reset()
        task = classifier_task(f"{name}, fold {fold.name}", trainer, self.batcher, self.pick(fold.train))
        test = self.pick(fold.test)

        def validate_and_watch() -> dict[str, float]:
            """Figure 5.3 follows the test pairs through training. Nothing is chosen by them."""
            matrices = confusions(trainer, self.batcher, test)
            return task.validate() | {f"test/{head}": float(weighted_f1(item)) for head, item in matrices.items()}

        states = self.scratch / fingerprint(name, fold.name)
        watched = dataclasses.replace(task, validate=validate_and_watch) if name == FIRST else task
        progress = fit(trainer, watched, states, quiet=True)
        outputs = predict(trainer, self.batcher, test)
        result = {head: predicted_classes(outputs[head]).tolist() for head in self.truth}
        if trainer.settings.sc == "regression":
            result["sc_value"] = outputs["sc"][:, 0].tolist()
        if name == FIRST:
            result["curves"] = [progress.validations]
            np.save(self.embeddings_path(fold), embed())
        shutil.rmtree(states)
        return result

    def embeddings_path(self, fold: Fold) -> Path:
        return self.scratch / f"embeddings-{fold.name}.npy"

    @functools.cached_property
    def autoencoder_embeddings(self) -> np.ndarray:
        _, reset, embed = self.compiled(NETWORKS[FIRST])
        reset()
        return embed()

    def svm(self, fold: Fold, embeddings: np.ndarray) -> dict[str, list]:
        known, groups, asked = embeddings[fold.train], list(self.groups[fold.train]), embeddings[fold.test]
        return {
            name: svm_predictions(known, classes[fold.train], groups, asked).tolist()
            for name, classes in self.truth.items()
        }

    def forest(self, fold: Fold) -> dict[str, list]:
        features = source_and_length(self.records)
        return {
            name: forest_predictions(features[fold.train], classes[fold.train], features[fold.test]).tolist()
            for name, classes in self.truth.items()
        }
