"""The thesis's encoder (figure 4.9): a picture and a text become one article embedding."""

import keras
import numpy as np
from keras import layers

from mmdoc.config import Settings
from mmdoc.models.backbones import build_backbone, feature_width
from mmdoc.models.initializers import uniform
from mmdoc.models.packing import LastStep, Pack, PrependStep
from mmdoc.models.recurrent import PackedLSTM
from mmdoc.models.words import WordTable

FEATURE_NORM = 8


def build_encoder(settings: Settings, word_vectors: np.ndarray, features: np.ndarray | None = None) -> keras.Model:
    """Inputs are `tokens`, zero-padded ids (B, sentences, tokens), and the picture.

    A trainable backbone is part of the model, which takes `image` (B, size, size, 3) in [-1, 1]. A frozen
    one stays outside, so that it runs once for each picture: the model takes its `image_features`, and
    standardises them by the mean and spread of `features`, a sample of them from the training split.
    """
    width, dropout = settings.model.width, settings.model.dropout

    if settings.image.trainable:
        picture = keras.Input((settings.image.size, settings.image.size, 3), name="image")
        image = layers.Dropout(min(dropout, 0.2), name="after_backbone")(build_backbone(settings.image)(picture))
    else:
        picture = keras.Input((feature_width(settings.image),), name="image_features")
        image = picture if features is None else _standardizer(features)(picture)
    image = layers.Dense(width, use_bias=False, kernel_initializer=uniform(), name="image_embedding")(image)
    image = layers.Dropout(dropout)(image)  # (B, E)

    tokens = keras.Input((None, None), dtype="int32", name="tokens")
    ids, sentence_lengths, text_lengths = Pack()(tokens)
    word_table = WordTable(*word_vectors.shape, name="words")
    words = word_table(ids)  # (N, E)
    word_table.set_weights([word_vectors])
    words = PackedLSTM(width, dropout, name="sentence_lstm")(words, sentence_lengths)
    sentences = LastStep()(words, sentence_lengths)  # (M, E)

    steps, lengths = PrependStep()(image, sentences, text_lengths)  # (B + M, E): the picture is read first
    steps = PackedLSTM(width, dropout, name="text_lstm")(steps, lengths)
    article = LastStep()(steps, lengths)  # (B, E)

    if settings.model.reconsider_image:  # a long text can wash the picture out of the LSTM's state
        both = layers.Concatenate()([article, image])
        article = layers.Dense(width, "relu", kernel_initializer=uniform(), name="reconsideration")(both)
        article = layers.Dropout(dropout)(article)

    article = layers.Identity(name="article")(article)
    return keras.Model({picture.name: picture, "tokens": tokens}, article, name="encoder")


def _standardizer(features: np.ndarray) -> keras.Layer:
    """Puts features on one scale, small enough that the picture does not drown the text at the start."""
    spread = (features.std(axis=0) + 0.05) * np.sqrt(features.shape[1]) / FEATURE_NORM  # 0.05: some never vary
    return layers.Normalization(mean=features.mean(axis=0).tolist(), variance=np.square(spread).tolist())


def encoder_of(model: keras.Model) -> keras.Model:
    """The encoder within an autoencoder or a classifier. It shares their weights."""
    return keras.Model(model.input, model.get_layer("article").output, name="encoder")


def after_backbone(model: keras.Model) -> keras.Model:
    """`model` without the backbone that it may hold. Takes `[image features, tokens]`."""
    frozen = "image_features" in model.input
    features = model.input["image_features"] if frozen else model.get_layer("after_backbone").input
    return keras.Model([features, model.input["tokens"]], model.output)
