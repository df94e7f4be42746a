"""The relation network: a small encoder over SigLIP's vectors of a picture and of each of its sentences."""

from typing import Any, NamedTuple

import keras
import numpy as np
from keras import layers, ops

from mmdoc.config import RelationSettings
from mmdoc.labels import IMAGE_TYPES
from mmdoc.models.comparison import SCALE, Compare, PoolSentences

TOPICS = 16
WEIGHT_DECAY, TOPIC_DECAY = 5e-4, 0.013
ZERO_SHOT_SHARPNESS = 100  # about the factor that SigLIP itself puts on its cosines


class Bank(NamedTuple):
    """The vectors of unrelated pictures and sentences that a pair is compared with, and of each image type's name."""

    pictures: np.ndarray
    sentences: np.ndarray
    types: np.ndarray


def build_relation_encoder(bank: Bank, settings: RelationSettings) -> keras.Model:
    """Takes `picture` (B, D), zero-padded `sentences` (B, S, D) and their `lengths` in tokens (B, S).

    Returns the pair's embedding `article`, and logits for the `evidence` sentence and the image `type`.
    """
    width = bank.pictures.shape[1]
    inputs = {
        "picture": keras.Input((width,), name="picture"),
        "sentences": keras.Input((None, width), name="sentences"),
        "lengths": keras.Input((None,), name="lengths"),
    }

    def dense(units: int, activation: str | None = None, decay: float = WEIGHT_DECAY, **options: Any) -> Any:
        return layers.Dense(units, activation, kernel_regularizer=keras.regularizers.L2(decay), **options)

    def topics(vectors: Any, units: int) -> Any:
        """These layers hold most of the weights, and would learn a few thousand pairs by heart if let."""
        return dense(units, decay=TOPIC_DECAY)(layers.Dropout(settings.dropout)(vectors))

    compare = Compare(len(bank.pictures), len(bank.sentences))
    found = compare(inputs["picture"], inputs["sentences"], inputs["lengths"])
    compare.set_weights([bank.pictures, bank.sentences])
    measures, picture, sentences = found["measures"], found["picture"], found["sentences"]

    # For each sentence: what it says, what its picture shows, and a learned weighting of where the two agree.
    own_picture = ops.take(picture, found["owner"], axis=0)  # (M, D)
    seen, said = topics(own_picture, TOPICS), topics(sentences, TOPICS)
    learned = ops.concatenate([said, seen * said, topics(sentences * own_picture * 3, 8)], axis=1)
    # Captions are many and articles few, so in a long text what each sentence says is given less weight.
    each = ops.concatenate([measures, seen, learned * ops.sqrt(found["share"])], axis=1)
    each = dense(settings.width, "silu")(each)

    # Before any training, the evidence is the sentence that stands out most from the bank.
    bearing = measures[:, :1] + dense(1, kernel_initializer="zeros")(each)  # (M, 1)
    pooled, evidence = PoolSentences()(ops.concatenate([each, measures], axis=1), bearing, inputs["lengths"])
    article = ops.concatenate([pooled, found["text_measures"]], axis=1)
    article = dense(settings.width, "silu")(layers.Dropout(0.1)(article))

    # The image type starts from SigLIP's own reading of each type's name, which is all there is for rare ones.
    zero_shot = layers.Dense(len(IMAGE_TYPES), use_bias=False, trainable=False)
    kind = zero_shot(picture) + dense(len(IMAGE_TYPES), kernel_initializer="zeros")(picture)
    zero_shot.set_weights([ZERO_SHOT_SHARPNESS / SCALE * (bank.types - bank.types.mean(axis=0)).T])

    outputs = {"article": article, "evidence": evidence, "type": kind}
    outputs = {name: layers.Identity(name=name)(values) for name, values in outputs.items()}
    return keras.Model(inputs, outputs, name="encoder")
