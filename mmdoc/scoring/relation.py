"""Scoring with SigLIP and a relation network."""

import hashlib
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

import cachetools
from PIL import Image

from mmdoc.config import Settings
from mmdoc.errors import RowError
from mmdoc.images import ImageSource
from mmdoc.litert import LiteModel
from mmdoc.scoring.score import Score, score_of
from mmdoc.siglip.embedder import Embedder
from mmdoc.siglip.inputs import parts_of, relation_inputs
from mmdoc.views import square

REMEMBERED = 60_000  # vectors of the latest pictures and sentences, about 130 MB


class RelationScorer:
    def __init__(self, folder: Path, settings: Settings, embedder: Embedder) -> None:
        self.settings = settings
        self.embedder = embedder
        self.network = LiteModel(folder / "model.tflite", "train the classifier again", fixed_shapes=False)
        self.remembered: cachetools.LRUCache = cachetools.LRUCache(REMEMBERED)

    def __call__(self, pairs: Sequence[tuple[ImageSource, list[str]]]) -> list[Score | RowError]:
        """Each pair is a picture and its sentences. The network sees one pair at a time."""
        pictures = self._open([image for image, _ in pairs])
        texts = [parts_of(sentences, self.embedder.tokenizer) for _, sentences in pairs]
        usable = [row for row, picture in enumerate(pictures) if not isinstance(picture, RowError)]

        keys = {pictures[row][0] for row in usable} | {part.ids for row in usable for part in texts[row]}
        vectors = {key: self.remembered[key] for key in keys if key in self.remembered}
        new_pictures = dict(pictures[row] for row in usable if pictures[row][0] not in vectors)
        new_parts = [key for key in keys if key not in vectors and key not in new_pictures]
        seen, said = self.embedder.embed(list(new_pictures.values()), new_parts)
        vectors |= zip([*new_pictures, *new_parts], seen + said, strict=True)
        self.remembered.update(vectors)

        scores = list(pictures)
        for row in usable:
            parts = texts[row]
            inputs = relation_inputs([vectors[pictures[row][0]]], [parts], [[vectors[part.ids] for part in parts]])
            outputs = {head: values[0] for head, values in self.network(**inputs).items()}
            scores[row] = score_of(outputs, parts[outputs["evidence"].argmax()].sentence)
        return scores

    def _open(self, sources: Sequence[ImageSource]) -> list[Any]:
        """For each source, its error, or a key of its pixels with the pixels. A repeated one is decoded once."""

        def identity(source: ImageSource) -> Hashable:
            return source if isinstance(source, str | Path | bytes) else id(source)

        def open_one(source: ImageSource) -> tuple[bytes, Image.Image] | RowError:
            try:
                picture = square(source, self.settings)
            except RowError as error:
                return error.with_traceback(None)
            return hashlib.sha256(picture.tobytes()).digest(), picture

        distinct = {identity(source): source for source in sources}
        opened = dict(zip(distinct, self.embedder.pool.map(open_one, distinct.values()), strict=True))
        return [opened[identity(source)] for source in sources]
