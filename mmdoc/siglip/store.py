"""SigLIP's vectors of a training set, kept on disk so that each is computed once."""

import contextlib
import sqlite3
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from PIL import Image

from mmdoc.errors import MmdocError
from mmdoc.progress import bar
from mmdoc.siglip.embedder import Embedder
from mmdoc.siglip.tokenizer import Ids

PER_COMMIT = 64


def stored_vectors(
    folder: Path, embedder: Embedder, keys: Iterable[str], load: Callable[[str], Image.Image], parts: Iterable[Ids]
) -> dict[str | Ids, np.ndarray]:
    """The vector of each picture, under its key, and of each part, under its ids."""
    folder.mkdir(parents=True, exist_ok=True)
    # The name holds the towers' version, so other towers never read these vectors.
    path = folder / f"vectors-{embedder.cache.name}-{'keras' if embedder.uses_keras else 'litert'}.sqlite"
    wanted: list = [*dict.fromkeys(keys), *dict.fromkeys(parts)]
    try:
        with contextlib.closing(sqlite3.connect(path)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB)")
            known = dict(database.execute("SELECT key, vector FROM vectors"))
            missing = [item for item in wanted if str(item) not in known]
            with bar(None, "SigLIP vectors", total=len(missing), unit=" vectors") as progress:
                for start in range(0, len(missing), PER_COMMIT):
                    items = missing[start : start + PER_COMMIT]  # pictures come first
                    pictures = list(embedder.pool.map(load, [item for item in items if isinstance(item, str)]))
                    seen, said = embedder.embed(pictures, items[len(pictures) :])
                    rows = {str(item): vector.tobytes() for item, vector in zip(items, seen + said, strict=True)}
                    with database:
                        database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows.items())
                    known |= rows
                    progress.update(len(items))
    except sqlite3.Error as error:
        raise MmdocError(f"{path} cannot be used ({error}); if it is damaged, delete it") from error
    return {item: np.frombuffer(known[str(item)], "float16") for item in wanted}
