"""Scoring with a classifier on the thesis's encoder."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mmdoc.config import Settings
from mmdoc.errors import MmdocError, RowError
from mmdoc.images import ImageSource
from mmdoc.labels import MI
from mmdoc.models.backbones import build_backbone
from mmdoc.models.encoder import after_backbone
from mmdoc.scoring.score import Score, expected, score_of
from mmdoc.text.tokens import Normalizer, split_words
from mmdoc.text.vocabulary import Vocabulary
from mmdoc.training.batches import pad_tokens
from mmdoc.training.checkpoint import load_model
from mmdoc.training.trainer import compile_for_batches
from mmdoc.views import square, to_unit_range, view


class ThesisScorer:
    def __init__(self, folder: Path, settings: Settings) -> None:
        model = load_model(folder)
        if "mi" not in model.output:
            raise MmdocError(f"{folder} holds an autoencoder, which gives no scores; train a classifier on it")
        self.settings = settings
        self.vocabulary = Vocabulary.load(folder / "vocabulary.txt")
        self.normalize = Normalizer(settings.text)
        backbone = model.get_layer("backbone") if settings.image.trainable else build_backbone(settings.image)
        heads = after_backbone(model)
        self.look = compile_for_batches(lambda batch: backbone(batch["image"]))
        self.judge = compile_for_batches(lambda batch: heads([batch["features"], batch["tokens"]]))

    def __call__(self, pairs: Sequence[tuple[ImageSource, list[str]]]) -> list[Score | RowError]:
        return [self._score(*pair) for pair in pairs]

    def _score(self, image: ImageSource, sentences: list[str]) -> Score | RowError:
        try:
            pixels = to_unit_range(view(square(image, self.settings), self.settings.image.size))
        except RowError as error:
            return error
        features = self.look({"image": pixels[None]}).numpy()

        def judge(texts: list[list[list[int]]]) -> dict[str, np.ndarray]:
            outputs = self.judge({"features": features.repeat(len(texts), axis=0), "tokens": pad_tokens(texts)})
            return {head: values.numpy() for head, values in outputs.items()}

        # Training cuts texts to save time. Here a long sentence is split instead, and every sentence is read.
        limit = self.settings.text.max_tokens
        # Of unknown origin, the text is respelled wherever the training texts of any source were.
        encoded = [(one, self.vocabulary.encode(self.normalize(split_words(one), "bbc"))) for one in sentences]
        parts = [(one, ids[start : start + limit]) for one, ids in encoded for start in range(0, len(ids), limit)]
        alone = expected(judge([[ids] for _, ids in parts])["mi"], MI)
        whole = {head: values[0] for head, values in judge([[ids for _, ids in parts]]).items()}
        return score_of(whole, parts[alone.argmax()][0])
