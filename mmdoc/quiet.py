"""Starting heavy libraries as a command should: quickly, and without their notes on processors and drivers."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def muted() -> Iterator[None]:
    """Make TF_CPP_MIN_LOG_LEVEL=3, which our commands set, hold for native code that ignores it."""
    if os.environ.get("TF_CPP_MIN_LOG_LEVEL") != "3":
        yield
        return
    sys.stderr.flush()
    standard_error = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)


def import_tensorflow() -> None:
    with muted():
        import tensorflow  # noqa: F401


def import_nltk_alone() -> None:
    """NLTK imports SciPy and scikit-learn where it finds them, which takes over a second. Punkt needs neither."""
    hidden = [name for name in ("scipy", "sklearn") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        import nltk  # noqa: F401
    finally:
        for name in hidden:
            del sys.modules[name]
