"""How a picture and a text relate: the information they share, and whether they mean the same."""

import importlib
from typing import TYPE_CHECKING, Any

from mmdoc.errors import MmdocError

if TYPE_CHECKING:
    from mmdoc.scoring.score import Score
    from mmdoc.scoring.scorer import Scorer

__version__ = "0.1.0"
__all__ = ["MmdocError", "Score", "Scorer"]


def __getattr__(name: str) -> Any:
    """Imports on first use, so that `mmdoc --help` answers at once."""
    if name not in __all__:
        raise AttributeError(f"module 'mmdoc' has no attribute {name!r}")
    return getattr(importlib.import_module("mmdoc.scoring.scorer"), name)
