"""The three image decoders of the thesis's section 4.3.2. Each draws a picture from an article embedding."""

from typing import Any

import keras
from keras import layers

from mmdoc.config import Settings
from mmdoc.models.convolutions import KERNEL_SIZE, LocalResponseNormalization, UpsampledConv2D
from mmdoc.models.initializers import uniform


def build_image_decoder(settings: Settings) -> keras.Model:
    """(B, E) to (B, size, size, 3). Sizes in the comments are the thesis's, for 300-pixel pictures."""
    size, dropout = settings.image.size, settings.autoencoder.dropout
    article = keras.Input((settings.model.width,), name="article")

    def sketch(side: int) -> Any:
        pixels = layers.Dense(side * side, kernel_initializer=uniform(), name="sketch")(article)
        return layers.Reshape((side, side, 1))(layers.Dropout(dropout)(pixels))

    match settings.autoencoder.image_decoder:
        case 1:
            image = _refine(sketch(2 * size))  # from (600, 600, 1)
        case 2:
            image = _refine(keras.ops.tile(sketch(size // 10), (1, 20, 20, 1)))  # (30, 30, 1), repeated
        case _:
            image = _grow(sketch(size // 10))
    return keras.Model(article, image, name="image_decoder")


def _refine(image: Any) -> Any:
    options = {"padding": "same", "kernel_initializer": uniform(), "bias_initializer": uniform()}
    image = layers.Conv2D(32, KERNEL_SIZE, activation="relu", **options)(image)  # (600, 600, 32)
    image = layers.MaxPooling2D(3, strides=2, padding="same")(image)  # (300, 300, 32)
    options |= {"kernel_initializer": uniform(), "bias_initializer": uniform()}
    return layers.Conv2D(3, KERNEL_SIZE, **options)(LocalResponseNormalization()(image))


def _grow(image: Any) -> Any:
    for number, filters in enumerate((32, 8), start=1):  # (60, 60, 32), then (120, 120, 8)
        image = UpsampledConv2D(filters, up=2, name=f"convolution_{number}")(image)
        image = LocalResponseNormalization()(layers.ReLU()(image))
    return UpsampledConv2D(3, up=5, down=2, name="convolution_3")(image)  # (300, 300, 3)
