"""`Scorer`, the way to score pairs from Python."""

import itertools
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from mmdoc.checkpoint import find_classifier, load_settings
from mmdoc.config import Settings
from mmdoc.corpora.rows import text_blocks
from mmdoc.errors import MmdocError, RowError
from mmdoc.images import ImageSource
from mmdoc.pair import Pair, Rejected, Row
from mmdoc.quiet import import_tensorflow
from mmdoc.scoring.relation import RelationScorer
from mmdoc.scoring.score import Score
from mmdoc.siglip.embedder import Embedder, Engine
from mmdoc.text.sentences import split_sentences
from mmdoc.views import square

PAIRS_AT_ONCE = 64


class Scorer:
    """Tells how pictures and texts relate.

    >>> Scorer().score("heron.jpg", "A heron stands in a pond.").sc_score

    A picture is a path, encoded bytes, a PIL image or an array (height, width, channels). A pair's score does not
    depend on the pairs around it.

    Args:
        model: the folder of a trained classifier, with either encoder; by default the shipped model.
        siglip: a folder with SigLIP's `model.safetensors` and `spiece.model`, in place of the hub.
        engine: `litert` runs SigLIP in int8 on the CPU and `keras` in float32; `auto` takes `keras` on a GPU.
        threads: how many cores SigLIP may use; by default up to four.
    """

    def __init__(
        self,
        model: str | Path | None = None,
        *,
        siglip: str | Path | None = None,
        engine: Engine = "auto",
        threads: int | None = None,
    ) -> None:
        folder = find_classifier(model or "shipped")
        self._settings = settings = load_settings(folder)
        self._lock = threading.Lock()
        self._judge: Callable[[list[tuple[ImageSource, list[str]]]], list[Score | RowError]]
        if settings.model.encoder == "siglip":
            self._judge = RelationScorer(folder, settings, Embedder(siglip or settings.image.weights, engine, threads))
        else:
            import_tensorflow()
            from mmdoc.scoring.thesis import ThesisScorer

            self._judge = ThesisScorer(folder, settings)

    def score(self, image: ImageSource, text: str) -> Score:
        """Raises `MmdocError` if the picture or the text cannot be used."""
        (score,) = self.score_many([(image, text)])
        if score.error:
            raise MmdocError(score.error)
        return score

    def score_many(self, pairs: Iterable[tuple[ImageSource, str] | Row]) -> Iterator[Score]:
        """One score for each `(image, text)` or row of a corpus, lazily and in order. A bad pair's has an `error`."""
        prepared = (_prepare(pair, self._settings) for pair in pairs)
        while chunk := list(itertools.islice(prepared, PAIRS_AT_ONCE)):
            with self._lock:
                judged = iter(self._judge([item for item in chunk if not isinstance(item, RowError)]))
            for item in chunk:
                result = item if isinstance(item, RowError) else next(judged)
                yield Score(error=str(result)) if isinstance(result, RowError) else result


def _prepare(pair: Any, settings: Settings) -> tuple[ImageSource, list[str]] | RowError:
    if isinstance(pair, Rejected):
        return RowError(pair.kind, pair.detail)
    try:
        if isinstance(pair, Pair):
            image, blocks = pair.image, pair.blocks
        elif isinstance(pair, tuple | list) and len(pair) == 2:
            image, blocks = _snapshot(pair[0], settings), text_blocks(pair[1])
        else:
            raise TypeError(f"a pair is (image, text), not {type(pair).__name__}")
    except RowError as error:
        return error
    sentences = split_sentences(blocks)
    return (image, sentences) if sentences else RowError("empty text", "it has no letter or digit")


def _snapshot(image: Any, settings: Settings) -> Any:
    """The picture as it is now: a stream may refill one array, or close a file, before its turn comes."""
    if isinstance(image, Image.Image | np.ndarray):
        return square(image, settings)
    if isinstance(image, str | os.PathLike):
        return Path(image)
    if isinstance(image, bytes | bytearray | memoryview):
        return bytes(image)
    raise RowError("missing image" if image is None else "unreadable image", f"it is given as {type(image).__name__}")
