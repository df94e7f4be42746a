"""A trained model's folder: the Keras file, with the settings and the vocabulary that it was trained with."""

import zipfile
from pathlib import Path

import keras

import mmdoc.models  # noqa: F401 - registers the layers
from mmdoc.config import Settings
from mmdoc.errors import MmdocError
from mmdoc.files import read_json, replacing, write_json
from mmdoc.text.vocabulary import Vocabulary
from mmdoc.training.state import Progress

FORMAT = 1


def save_settings(folder: Path, settings: Settings, vocabulary: Vocabulary) -> None:
    write_json(folder / "settings.json", settings.model_dump(), FORMAT)
    vocabulary.save(folder / "vocabulary.txt")


def save_model(folder: Path, model: keras.Model, progress: Progress) -> None:
    with replacing(folder / "model.keras") as temporary:
        model.save(temporary)
    history = {
        "best_step": progress.best_step,
        "validations": progress.validations,
        "losses": progress.losses,
    }
    write_json(folder / "history.json", history, FORMAT)


def load_model(folder: Path) -> keras.Model:
    path = folder / "model.keras"
    try:
        return keras.saving.load_model(path, compile=False, safe_mode=True)
    except (OSError, ValueError, KeyError, zipfile.BadZipFile) as error:
        raise MmdocError(f"{path} is missing or damaged; delete it and train again") from error


def load_settings(folder: Path) -> Settings:
    return Settings.model_validate(read_json(folder / "settings.json", FORMAT))
