"""The autoencoder of the thesis's section 4.3: the encoder with both decoders."""

import keras
import numpy as np

from mmdoc.config import Settings
from mmdoc.models.encoder import build_encoder
from mmdoc.models.image_decoders import build_image_decoder
from mmdoc.models.text_decoder import build_text_decoder


def build_autoencoder(settings: Settings, word_vectors: np.ndarray, features: np.ndarray | None = None) -> keras.Model:
    """Takes the encoder's inputs, and returns the redrawn `image` and `word_logits` (N, V)."""
    encoder = build_encoder(settings, word_vectors, features)
    article, word_table = encoder.output, encoder.get_layer("words")
    image = build_image_decoder(settings)(article)
    words = build_text_decoder(settings, word_table.width)({"article": article, "tokens": encoder.input["tokens"]})
    # The encoder is not nested, because Keras does not restore a layer that nested models share.
    word_logits = word_table(words, reverse=True, scale=settings.autoencoder.logit_scale)
    return keras.Model(encoder.input, {"image": image, "word_logits": word_logits}, name="autoencoder")


def decoder_of(autoencoder: keras.Model) -> keras.Model:
    """The autoencoder from the article embedding on. Takes `[article, tokens]`."""
    inputs = [autoencoder.get_layer("article").output, autoencoder.input["tokens"]]
    return keras.Model(inputs, autoencoder.output, name="decoder")
