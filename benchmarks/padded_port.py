"""The thesis's autoencoder as one would first port it: the baseline of training.py.

Stock Keras layers in one compiled float32 step. Texts are padded to the batch's longest, the backbone runs at
every step, and image decoder 3 upsamples before it convolves.
"""

from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from mmdoc.config import Settings
from mmdoc.models.backbones import build_backbone


class PaddedPort(keras.Model):
    def __init__(self, settings: Settings, vocabulary_size: int) -> None:
        super().__init__()
        width = settings.model.width
        self.settings = settings
        self.backbone = build_backbone(settings.image)
        self.backbone.trainable = settings.image.trainable
        self.image_embedding = layers.Dense(width, use_bias=False)
        self.words = layers.Embedding(vocabulary_size, width)
        self.sentence_encoder, self.text_encoder = layers.LSTM(width), layers.LSTM(width)
        self.reconsideration = layers.Dense(width, "relu")
        self.sketch = layers.Dense((settings.image.size // 10) ** 2)
        self.convolutions = [layers.Conv2D(filters, 5, padding="same") for filters in (32, 8, 3)]
        self.sentence_decoder = layers.LSTM(width, return_sequences=True)
        self.word_decoder = layers.LSTM(width, return_sequences=True)
        self.encoder_dropout = layers.Dropout(settings.model.dropout)
        self.decoder_dropout = layers.Dropout(settings.autoencoder.dropout)
        self.sgd = keras.optimizers.SGD(global_clipnorm=settings.autoencoder.clip_norm)

        size = settings.image.size
        self.losses_of(np.zeros((1, size, size, 3), "float32"), np.ones((1, 1, 1), "int32"), training=False)
        self.sgd.build(self.trainable_variables)
        signature = [tf.TensorSpec((None, size, size, 3)), tf.TensorSpec((None, None, None), tf.int32)]
        self.compiled_step = tf.function(self._step, input_signature=signature)

    def copy_weights(self, autoencoder: keras.Model) -> None:
        image, text = autoencoder.get_layer("image_decoder"), autoencoder.get_layer("text_decoder")
        for own, other in (
            (self.image_embedding, autoencoder.get_layer("image_embedding")),
            (self.words, autoencoder.get_layer("words")),
            (self.sentence_encoder, autoencoder.get_layer("sentence_lstm")),
            (self.text_encoder, autoencoder.get_layer("text_lstm")),
            (self.reconsideration, autoencoder.get_layer("reconsideration")),
            (self.sketch, image.get_layer("sketch")),
            *((layer, image.get_layer(f"convolution_{n}")) for n, layer in enumerate(self.convolutions, start=1)),
            (self.sentence_decoder, text.get_layer("sentence_lstm")),
            (self.word_decoder, text.get_layer("word_lstm")),
        ):
            own.set_weights(other.get_weights())

    def losses_of(self, images: Any, tokens: Any, training: bool) -> dict[str, Any]:
        def drop(values: Any) -> Any:
            return self.encoder_dropout(values, training=training)

        def drop_less(values: Any) -> Any:
            return self.decoder_dropout(values, training=training)

        width, size = self.settings.model.width, self.settings.image.size
        pairs, sentence_count, token_count = tf.unstack(tf.shape(tokens))
        ids = tf.reshape(tokens, (-1, token_count))  # (B * S, T)
        real_sentences = tf.reduce_any(tokens > 0, axis=2)

        image = drop(self.image_embedding(self.backbone(images, training=training and self.backbone.trainable)))
        sentences = drop(self.sentence_encoder(drop(self.words(ids)), mask=ids > 0))
        steps = tf.concat([image[:, None], tf.reshape(sentences, (pairs, sentence_count, width))], axis=1)
        article = drop(
            self.text_encoder(drop(steps), mask=tf.pad(real_sentences, ((0, 0), (1, 0)), constant_values=True))
        )
        article = drop(self.reconsideration(tf.concat([article, image], axis=1)))

        drawn = tf.reshape(drop_less(self.sketch(article)), (-1, size // 10, size // 10, 1))
        for convolution, side in zip(self.convolutions, (size // 5, 2 * size // 5, size), strict=True):
            drawn = convolution(tf.image.resize(drawn, (side, side), "nearest"))
            if side < size:
                drawn = tf.nn.local_response_normalization(tf.nn.relu(drawn), 5, bias=1, alpha=1, beta=0.5)

        sentences = drop_less(self.sentence_decoder(drop_less(tf.tile(article[:, None], (1, sentence_count, 1)))))
        words = tf.tile(tf.reshape(sentences, (-1, 1, width)), (1, token_count, 1))
        words = tf.reshape(drop_less(self.word_decoder(drop_less(words))), (-1, width))  # (B * S * T, E)
        logits = tf.matmul(
            self.settings.autoencoder.logit_scale * tf.math.l2_normalize(words, axis=1),
            tf.math.l2_normalize(self.words.embeddings, axis=1),
            transpose_b=True,
        )
        ids = tf.reshape(ids, (-1,))
        weights = tf.cast(ids > 0, tf.float32)
        text = tf.reduce_sum(weights * tf.nn.sparse_softmax_cross_entropy_with_logits(ids, logits))
        return {"text": text / tf.reduce_sum(weights), "image": tf.reduce_mean(tf.square(drawn - images))}

    def step(self, batch: dict[str, np.ndarray], learning_rate: float) -> dict[str, float]:
        self.sgd.learning_rate.assign(learning_rate)
        return {name: float(value) for name, value in self.compiled_step(batch["image"], batch["tokens"]).items()}

    def _step(self, images: Any, tokens: Any) -> dict[str, Any]:
        with tf.GradientTape() as tape:
            losses = self.losses_of(images, tokens, training=True)
            total = losses["text"] + self.settings.autoencoder.image_weight * losses["image"]
            if self.backbone.trainable:
                total += sum(self.backbone.losses)
        gradients = map(tf.convert_to_tensor, tape.gradient(total, self.trainable_variables))
        self.sgd.apply(list(gradients), self.trainable_variables)
        return losses
