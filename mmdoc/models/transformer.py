"""Layers of SigLIP's towers. Token counts are fixed when they are built."""

from typing import Any

import keras
from keras import ops


@keras.saving.register_keras_serializable("mmdoc")
class Attention(keras.Layer):
    """Multi-head attention over (B, tokens, width), without its projections."""

    def __init__(self, heads: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.heads = heads

    def call(self, queries: Any, keys: Any, values: Any) -> Any:
        width, heads = keys.shape[-1], self.heads

        def by_head(tokens: Any, order: tuple[int, ...]) -> Any:
            return ops.transpose(ops.reshape(tokens, (-1, tokens.shape[1], heads, width // heads)), order)

        scores = ops.matmul(by_head(queries * (width // heads) ** -0.5, (0, 2, 1, 3)), by_head(keys, (0, 2, 3, 1)))
        mixed = ops.transpose(ops.matmul(ops.softmax(scores), by_head(values, (0, 2, 1, 3))), (0, 2, 1, 3))
        return ops.reshape(mixed, (-1, queries.shape[1], width))

    def compute_output_shape(self, queries_shape: tuple) -> tuple:
        return queries_shape

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"heads": self.heads}


@keras.saving.register_keras_serializable("mmdoc")
class AddLearned(keras.Layer):
    """Adds one learned vector to each token: position embeddings, or on zeros the pooling head's query."""

    def build(self, tokens_shape: tuple) -> None:
        self.vectors = self.add_weight(tokens_shape[1:], "zeros", name="vectors")

    def call(self, tokens: Any) -> Any:
        return tokens + self.vectors
