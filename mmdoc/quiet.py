"""Starting TensorFlow without its notes on processors and drivers."""

import os
import sys
from pathlib import Path


def import_tensorflow() -> None:
    """Make TF_CPP_MIN_LOG_LEVEL=3, which our commands set, hold for notes written before TensorFlow reads it."""
    if "tensorflow" in sys.modules or os.environ.get("TF_CPP_MIN_LOG_LEVEL") != "3":
        return
    standard_error = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            import tensorflow  # noqa: F401
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)
