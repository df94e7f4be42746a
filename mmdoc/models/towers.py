"""SigLIP's picture and text towers as Keras models, filled from the published safetensors file."""

from pathlib import Path
from typing import Any

import keras
import numpy as np
import safetensors
from keras import layers, ops

from mmdoc.errors import MmdocError
from mmdoc.models.transformer import AddLearned, Attention

HEAD_WIDTH = 64


def picture_tower(weights: Path, size: int) -> keras.Model:
    """`pixels` (B, size, size, 3) in [-1, 1] to unit vectors."""
    tower = _Builder(weights, "vision_model")
    kernel = tower.tensor("embeddings.patch_embedding.weight").transpose(2, 3, 1, 0)
    patch, width = kernel.shape[0], kernel.shape[-1]
    pixels = keras.Input((size, size, 3), name="pixels")
    patches = layers.Conv2D(width, patch, strides=patch)
    tokens = _filled(patches, pixels, kernel, tower.tensor("embeddings.patch_embedding.bias"))
    tokens = tower.blocks(layers.Reshape((-1, width))(tokens), only_last=False)
    tokens = tower.norm("post_layernorm", tokens)

    # One learned query attends to all the tokens.
    probe = _filled(AddLearned(), ops.zeros_like(tokens[:, :1]), tower.tensor("head.probe")[0])
    kernels, biases = (np.split(tower.tensor(f"head.attention.in_proj_{part}"), 3) for part in ("weight", "bias"))
    projected = map(_dense, (probe, tokens, tokens), kernels, biases)
    pooled = tower.dense("head.attention.out_proj", Attention(width // HEAD_WIDTH)(*projected))
    pooled += tower.perceptron("head.mlp", tower.norm("head.layernorm", pooled))
    return keras.Model(pixels, layers.UnitNormalization()(pooled[:, 0]), name="picture_tower")


def text_tower(weights: Path, length: int) -> keras.Model:
    """`ids` (B, length), padded, to unit vectors. Padding takes part: SigLIP was trained without a mask."""
    tower = _Builder(weights, "text_model")
    table = tower.tensor("embeddings.token_embedding.weight")
    ids = keras.Input((length,), dtype="int32", name="ids")
    tokens = _filled(layers.Embedding(*table.shape, embeddings_initializer="zeros"), ids, table)
    last = tower.blocks(tokens, only_last=True)
    pooled = tower.dense("head", tower.norm("final_layer_norm", last))
    return keras.Model(ids, layers.UnitNormalization()(pooled[:, 0]), name="text_tower")


class _Builder:
    def __init__(self, weights: Path, prefix: str) -> None:
        try:
            self.file = safetensors.safe_open(weights, "numpy")
        except safetensors.SafetensorError as error:
            raise MmdocError(f"{weights} is damaged; fetch it again") from error
        self.prefix = prefix
        self.depth = sum(name.startswith(prefix) and name.endswith("layer_norm1.bias") for name in self.file.keys())  # noqa: SIM118
        if not self.depth:
            raise MmdocError(f"{weights} does not hold a SigLIP model")

    def tensor(self, name: str) -> np.ndarray:
        return self.file.get_tensor(f"{self.prefix}.{name}")

    def dense(self, name: str, values: Any) -> Any:
        return _dense(values, self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias"))

    def norm(self, name: str, values: Any) -> Any:
        layer = layers.LayerNormalization(epsilon=1e-6)
        return _filled(layer, values, self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias"))

    def perceptron(self, name: str, values: Any) -> Any:
        return self.dense(f"{name}.fc2", ops.gelu(self.dense(f"{name}.fc1", values), approximate=True))

    def blocks(self, tokens: Any, *, only_last: bool) -> Any:
        """The transformer. With `only_last`, the last block works out the last token alone."""
        heads = tokens.shape[-1] // HEAD_WIDTH
        tokens = _filled(AddLearned(), tokens, self.tensor("embeddings.position_embedding.weight"))
        for number in range(self.depth):
            block = f"encoder.layers.{number}"
            normed = asking = self.norm(f"{block}.layer_norm1", tokens)
            if only_last and number == self.depth - 1:
                tokens, asking = tokens[:, -1:], normed[:, -1:]
            inputs = {"q": asking, "k": normed, "v": normed}
            projected = [self.dense(f"{block}.self_attn.{part}_proj", values) for part, values in inputs.items()]
            tokens += self.dense(f"{block}.self_attn.out_proj", Attention(heads)(*projected))
            tokens += self.perceptron(f"{block}.mlp", self.norm(f"{block}.layer_norm2", tokens))
        return tokens


def _dense(values: Any, kernel: np.ndarray, bias: np.ndarray) -> Any:
    return _filled(layers.Dense(len(bias), kernel_initializer="zeros"), values, kernel.T, bias)


def _filled(layer: keras.Layer, inputs: Any, *weights: np.ndarray) -> Any:
    outputs = layer(inputs)
    layer.set_weights(weights)
    return outputs
