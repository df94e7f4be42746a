"""Layers of the image decoders."""

from typing import Any

import keras
import numpy as np
from keras import ops

from mmdoc.models.initializers import uniform

KERNEL_SIZE = 5


@keras.saving.register_keras_serializable("mmdoc")
class UpsampledConv2D(keras.Layer):
    """Nearest-neighbour upsampling by `up / down`, then a 5 x 5 convolution with zero padding.

    Upsampling only repeats pixels, so the taps that read the same source pixel are summed beforehand, once
    for each of the `up` x `up` positions in an output tile. The convolution then runs on the small image,
    with the same result and a fraction of the arithmetic. Image sides must be multiples of `down`.
    """

    def __init__(self, filters: int, up: int, down: int = 1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.filters = filters
        self.up = up
        self.down = down
        target = np.arange(up)[:, None] + np.arange(KERNEL_SIZE) - KERNEL_SIZE // 2
        source = (2 * target + 1) * down // (2 * up)  # the source pixel under each target pixel's centre
        self.reads = np.eye(np.ptp(source) + 1, dtype="float32")[source - source.min()]  # (up, tap, source)

    def build(self, images_shape: tuple) -> None:
        shape = (KERNEL_SIZE, KERNEL_SIZE, images_shape[-1], self.filters)
        self.kernel = self.add_weight(shape, uniform(), name="kernel")
        self.bias = self.add_weight((self.filters,), uniform(), name="bias")

    def call(self, images: Any) -> Any:
        _, height, width, channels = images.shape
        reads, span = ops.cast(self.reads, self.compute_dtype), self.reads.shape[-1]
        kernel = ops.einsum("aku,klcf->aulcf", reads, self.kernel)
        kernel = ops.reshape(ops.einsum("blv,aulcf->uvcabf", reads, kernel), (span, span, channels, -1))
        tiles = ops.conv(images, kernel, strides=self.down, padding="same") + ops.tile(self.bias, [self.up**2])
        rows, columns = height // self.down, width // self.down
        tiles = ops.reshape(tiles, (-1, columns, self.up, self.up * self.filters))
        return ops.reshape(ops.transpose(tiles, (0, 2, 1, 3)), (-1, rows * self.up, columns * self.up, self.filters))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"filters": self.filters, "up": self.up, "down": self.down}


@keras.saving.register_keras_serializable("mmdoc")
class LocalResponseNormalization(keras.Layer):
    """Divide by the root of one plus the squares of the channels within `radius` (Krizhevsky et al. 2012)."""

    def __init__(self, radius: int = 5, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.radius = radius

    def call(self, images: Any) -> Any:
        channel = np.arange(images.shape[-1])
        band = ops.cast(abs(channel[:, None] - channel) <= self.radius, self.compute_dtype)
        return images * ops.rsqrt(1 + ops.matmul(ops.square(images), band))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"radius": self.radius}


@keras.saving.register_keras_serializable("mmdoc")
class PaddedAveragePooling(keras.Layer):
    """A 3 x 3 mean that counts the zeros beyond the border, as PyTorch's does and Keras's does not."""

    def call(self, images: Any) -> Any:
        padded = ops.pad(images, ((0, 0), (1, 1), (1, 1), (0, 0)))
        return ops.average_pool(padded, 3, strides=1, padding="valid")

    def compute_output_shape(self, images_shape: tuple) -> tuple:
        return images_shape
