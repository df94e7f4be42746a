"""A frozen backbone's features for a few fixed views of each picture, computed once."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import tensorflow as tf
from PIL import Image

from mmdoc.config import Settings
from mmdoc.files import replacing
from mmdoc.models.backbones import build_backbone
from mmdoc.parallel import map_ahead
from mmdoc.progress import bar
from mmdoc.views import to_unit_range, view

PICTURES_PER_FILE = 128  # what a kill can cost
VIEWS_PER_BATCH = 16


def view_seed(settings: Settings, key: str, number: int) -> tuple[int, ...] | None:
    """The seed that redraws a cached view. View 0 is the plain centre crop."""
    return (settings.data.seed, int(key, 16), number) if number else None


def write_features(folder: Path, pictures: Mapping[str, Image.Image], settings: Settings) -> None:
    """Carries on after the last complete file."""
    backbone = tf.function(build_backbone(settings.image), reduce_retracing=True)
    size, views = settings.image.size, settings.image.views
    per_batch = max(1, VIEWS_PER_BATCH // views)

    def pixels(keys: list[str]) -> np.ndarray:
        opened = {key: pictures[key] for key in keys}
        crops = [view(opened[key], size, view_seed(settings, key, n)) for key in keys for n in range(views)]
        return to_unit_range(np.stack(crops))

    with bar(None, "image features", total=len(pictures), unit=" pictures") as progress:
        for path, keys in _files(folder, pictures):
            if not path.exists():
                batches = (keys[start : start + per_batch] for start in range(0, len(keys), per_batch))
                features = np.concatenate([backbone(batch) for batch in map_ahead(pixels, batches, 2)])
                with replacing(path) as temporary:
                    np.save(temporary, features.reshape(len(keys), views, -1).astype("float16"))
            progress.update(len(keys))


def read_features(folder: Path, pictures: Mapping[str, Image.Image]) -> dict[str, np.ndarray]:
    """Each picture's (views, features)."""
    return {
        key: features
        for path, keys in _files(folder, pictures)
        for key, features in zip(keys, np.load(path), strict=True)
    }


def _files(folder: Path, pictures: Mapping[str, Image.Image]) -> list[tuple[Path, list[str]]]:
    keys = list(pictures)
    return [
        (folder / f"features-{number:05}.npy", keys[start : start + PICTURES_PER_FILE])
        for number, start in enumerate(range(0, len(keys), PICTURES_PER_FILE))
    ]
