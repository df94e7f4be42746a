"""A trained model's folder, as far as it can be read without TensorFlow. docs/formats.md lists its files."""

from pathlib import Path

import pydantic

from mmdoc.config import Settings
from mmdoc.errors import MmdocError
from mmdoc.files import read_json

FORMAT = 1
SHIPPED = Path(__file__).parent / "weights"


def find_classifier(name: str | Path) -> Path:
    """`name` is `shipped`, a classifier's folder, or the folder of a run that holds one."""
    if name == "shipped":
        return SHIPPED
    given = Path(name).expanduser()
    given = given.parent if given.is_file() else given
    for folder in (given, given / "classifier", given / "checkpoints" / "classifier"):
        if (folder / "settings.json").is_file():
            if not (folder / "model.keras").is_file():
                raise MmdocError(f"{folder} has not finished training; run its command again")
            return folder
    raise MmdocError(f"{given} holds no trained classifier")


def load_settings(folder: Path) -> Settings:
    path = folder / "settings.json"
    try:
        return Settings.model_validate(read_json(path, FORMAT))
    except pydantic.ValidationError as error:
        name = ".".join(map(str, error.errors()[0]["loc"]))
        raise MmdocError(f"{path} has a setting that this mmdoc cannot use, {name}; upgrade mmdoc") from error
