"""The relation network's fixed layers: measuring how sentences fit a picture, and pooling over sentences.

S is the number of sentences in the longest text, M the number of real ones, and D the width of SigLIP's vectors.
The constants only bring each measure near the range -3 to 3.
"""

from typing import Any

import keras
from keras import ops

from mmdoc.models.packing import indices_of

FAR = 30.0  # taken off at padded places, so that they never win a maximum
SCALE = 8.0  # of the centred vectors


@keras.saving.register_keras_serializable("mmdoc")
class Compare(keras.Layer):
    """Measures how much better a picture and a sentence fit each other than either fits a bank of strangers.

    A raw cosine is hard to read: some sentences suit every picture, and some pictures every sentence.
    Takes `picture` (B, D), `sentences` (B, S, D) and `lengths` (B, S), which are 0 for padding.
    """

    def __init__(self, pictures: int, sentences: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.pictures = pictures
        self.sentences = sentences

    def build(self, picture_shape: tuple) -> None:
        width = picture_shape[-1]
        self.picture_bank = self.add_weight((self.pictures, width), "zeros", trainable=False, name="pictures")
        self.sentence_bank = self.add_weight((self.sentences, width), "zeros", trainable=False, name="sentences")

    def call(self, picture: Any, sentences: Any, lengths: Any) -> dict[str, Any]:
        rows = indices_of(ops.reshape(lengths, (-1,)))
        owner, position = rows // ops.shape(lengths)[1], rows % ops.shape(lengths)[1]
        packed = ops.take(ops.reshape(sentences, (-1, picture.shape[1])), rows, axis=0)  # (M, D)
        count, total = ops.sum(ops.minimum(lengths, 1.0), axis=1, keepdims=True), ops.sum(sentences, axis=1)
        mean_sentence = ops.mean(self.sentence_bank, axis=0)
        centred_picture = picture - ops.mean(self.picture_bank, axis=0)
        about_picture = [picture, _unit(centred_picture), *_crowd(picture, self.sentence_bank)]

        def fit(text: Any, picture: Any, direction: Any, own_mean: Any, own_spread: Any, own_top: Any) -> list[Any]:
            cosine, (mean, spread, top) = _dot(text, picture), _crowd(text, self.picture_bank)
            return [
                (cosine - mean) / spread / 1.5 - 1,
                (cosine - own_mean) / own_spread / 1.5 - 1,
                10 * _dot(_unit(text - mean_sentence), direction) - 1,
                *(25 * margin for margin in (cosine - top, cosine - own_top, cosine - 0.03)),
                *(25 * level for level in (top - 0.04, own_top - 0.04, mean + 0.03)),
            ]

        def of_owner(values: Any) -> Any:
            return ops.take(values, owner, axis=0)

        # Lengths are capped at what training has seen, so that a book is judged as a long article is.
        size = ops.log(ops.minimum(count, 40.0)) - 1.5
        tokens = ops.log(ops.minimum(ops.sum(lengths, axis=1, keepdims=True), 1000.0)) / 1.5 - 3
        measures = [
            *fit(packed, *map(of_owner, about_picture)),
            4 * _dot(_unit(packed - mean_sentence), of_owner(_unit(total - count * mean_sentence))) - 2,  # on topic
            ops.log(ops.take(ops.reshape(lengths, (-1, 1)), rows, axis=0)) - 3,
            2 / (ops.cast(position[:, None], "float32") + 1) - 1,
            of_owner(size),
        ]
        return {
            "measures": ops.concatenate(measures, axis=1),  # (M, 13)
            "text_measures": ops.concatenate([*fit(_unit(total), *about_picture), size, tokens], axis=1),  # (B, 11)
            "picture": SCALE * centred_picture,  # (B, D)
            "sentences": SCALE * (packed - mean_sentence),  # (M, D)
            "owner": owner,  # (M)
            "share": of_owner(1 / count),  # (M, 1)
        }

    def compute_output_spec(self, picture: Any, sentences: Any, lengths: Any) -> dict[str, Any]:
        widths = {
            "measures": 13,
            "text_measures": 11,
            "share": 1,
            "picture": picture.shape[1],
            "sentences": picture.shape[1],
        }
        specs = {name: keras.KerasTensor((None, width)) for name, width in widths.items()}
        return specs | {"owner": keras.KerasTensor((None,), "int32")}

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"pictures": self.pictures, "sentences": self.sentences}


@keras.saving.register_keras_serializable("mmdoc")
class PoolSentences(keras.Layer):
    """From `values` (M, F) and `logits` (M, 1): their weighted mean, mean and maximum (B, 3F), and logits (B, S)."""

    def call(self, values: Any, logits: Any, lengths: Any) -> tuple[Any, Any]:
        real = ops.minimum(lengths, 1.0)
        rows = ops.reshape(ops.cumsum(ops.cast(ops.reshape(real, (-1,)), "int32")) - 1, ops.shape(real))
        values, logits = ops.take(values, rows, axis=0), ops.take(logits[:, 0], rows, axis=0) - FAR * (1 - real)
        pooled = [
            ops.sum(values * ops.softmax(logits, axis=1)[:, :, None], axis=1),
            ops.sum(values * real[:, :, None], axis=1) / ops.sum(real, axis=1, keepdims=True),
            ops.max(values - FAR * (1 - real[:, :, None]), axis=1),
        ]
        return ops.concatenate(pooled, axis=1), logits

    def compute_output_shape(self, values_shape: tuple) -> tuple:
        return (None, 3 * values_shape[1]), (None, None)


def _dot(left: Any, right: Any) -> Any:
    return ops.sum(left * right, axis=1, keepdims=True)


def _unit(vectors: Any) -> Any:
    return vectors * ops.rsqrt(_dot(vectors, vectors) + 1e-9)


def _crowd(vectors: Any, bank: Any) -> tuple[Any, Any, Any]:
    """The mean, the spread and a soft maximum of each vector's cosines with the bank."""
    cosines = ops.matmul(vectors, ops.transpose(bank))
    mean = ops.mean(cosines, axis=1, keepdims=True)
    spread = ops.sqrt(ops.mean(ops.square(cosines - mean), axis=1, keepdims=True) + 1e-6)
    return mean, spread, ops.log(ops.mean(ops.exp(60 * cosines), axis=1, keepdims=True)) / 60
