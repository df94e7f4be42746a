"""A pair as the relation network takes it, made in one way for training and for scoring."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from mmdoc.siglip.tokenizer import Ids, Tokenizer


class Part(NamedTuple):
    """A sentence, or a piece of one that is too long for SigLIP."""

    sentence: str
    ids: Ids


def parts_of(sentences: Iterable[str], tokenizer: Tokenizer) -> list[Part]:
    return [Part(sentence, ids) for sentence in sentences for ids in tokenizer(sentence)]


def relation_inputs(
    pictures: Sequence[np.ndarray], texts: Sequence[Sequence[Part]], vectors: Sequence[Sequence[np.ndarray]]
) -> dict[str, np.ndarray]:
    """For each pair: its picture's vector, its parts, and their vectors."""
    shape = (len(texts), max(map(len, texts)))
    sentences, lengths = np.zeros((*shape, len(pictures[0])), "float32"), np.zeros(shape, "float32")
    for row, (parts, own) in enumerate(zip(texts, vectors, strict=True)):
        sentences[row, : len(parts)] = own
        lengths[row, : len(parts)] = [len(part.ids) + 1 for part in parts]  # with the end token, so never 0
    return {"picture": np.array(pictures, "float32"), "sentences": sentences, "lengths": lengths}
