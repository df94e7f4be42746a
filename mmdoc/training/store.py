"""What frozen networks computed, kept on disk by key, so that new data or a killed run costs only what is missing."""

import contextlib
import sqlite3
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from mmdoc.errors import MmdocError
from mmdoc.progress import bar

PER_COMMIT = 64


def stored_vectors(
    path: Path, keys: Iterable[Hashable], compute: Callable[[list], Iterable[np.ndarray]], description: str
) -> dict[Any, np.ndarray]:
    """A flat float16 vector for each key. The file's name must change with whatever else the vectors depend on."""
    path.parent.mkdir(parents=True, exist_ok=True)
    found, missing = {}, []
    try:
        with contextlib.closing(sqlite3.connect(path)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB)")
            for key in dict.fromkeys(keys):
                if row := database.execute("SELECT vector FROM vectors WHERE key = ?", [str(key)]).fetchone():
                    found[key] = row[0]
                else:
                    missing.append(key)
            with bar(None, description, total=len(missing), unit="") as progress:
                for start in range(0, len(missing), PER_COMMIT):
                    part = missing[start : start + PER_COMMIT]
                    found |= zip(part, (vector.astype("float16").tobytes() for vector in compute(part)), strict=True)
                    with database:
                        database.executemany("REPLACE INTO vectors VALUES (?, ?)", [(str(k), found[k]) for k in part])
                    progress.update(len(part))
    except sqlite3.Error as error:
        raise MmdocError(f"{path} cannot be used ({error}); if it is damaged, delete it") from error
    return {key: np.frombuffer(vector, "float16") for key, vector in found.items()}
