"""The stages that train a model and save it as a checkpoint."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mmdoc.config import Settings
from mmdoc.evaluation.reconstruction import measure_reconstruction
from mmdoc.progress import say
from mmdoc.records.pictures import Pictures
from mmdoc.records.schema import Record, decode_record
from mmdoc.records.shards import Shards
from mmdoc.text.vocabulary import Vocabulary
from mmdoc.training.autoencoder import autoencoder_task, autoencoder_trainer
from mmdoc.training.batches import Batcher
from mmdoc.training.checkpoint import save_model, save_settings
from mmdoc.training.classifier import classifier_task, classifier_trainer
from mmdoc.training.features import read_features
from mmdoc.training.loop import fit


@dataclass(frozen=True)
class TrainingData:
    records: Sequence[Record]
    batcher: Batcher
    vocabulary: Vocabulary

    @classmethod
    def load(
        cls, settings: Settings, records: Path, pictures: Path, features: Path | None, vocabulary: Path
    ) -> "TrainingData":
        stored = Pictures(pictures)
        batcher = Batcher(settings, stored, read_features(features, stored) if features else None)
        decoded = [decode_record(data) for data in Shards(records)]
        return cls(decoded, batcher, Vocabulary.load(vocabulary / "vocabulary.txt"))

    @property
    def labelled(self) -> list[Record]:
        return [record for record in self.records if record.label]


def train_autoencoder(folder: Path, data: TrainingData, word_vectors: Path) -> None:
    save_settings(folder, data.batcher.settings, data.vocabulary)
    trainer = autoencoder_trainer(data.batcher, data.records, np.load(word_vectors / "vectors.npy"))
    progress = fit(trainer, autoencoder_task(trainer, data.batcher, data.records), folder)
    save_model(folder, trainer.model, progress)
    say(f"autoencoder: saved the weights of step {progress.best_step} in {folder}")
    measure_reconstruction(folder, trainer.model, data.batcher, data.records)


def train_classifier(folder: Path, data: TrainingData, autoencoder: Path) -> None:
    settings = data.batcher.settings
    save_settings(folder, settings, data.vocabulary)
    trainer = classifier_trainer(autoencoder, settings.classifier, settings.seed)
    progress = fit(trainer, classifier_task("classifier", trainer, data.batcher, data.labelled), folder)
    save_model(folder, trainer.model, progress)
    say(f"classifier: saved the weights of step {progress.best_step} in {folder}")
