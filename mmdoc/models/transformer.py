"""The layers of SigLIP's towers, with token merging (Bolya et al. 2023). Token counts are fixed when built."""

from typing import Any

import keras
import numpy as np
from keras import ops


def merge(tokens: Any, sizes: Any, features: Any, count: int) -> tuple[Any, Any]:
    """Fold the `count` even-placed tokens that best match an odd-placed one, by `features`, into their match."""
    features = features * ops.rsqrt(ops.sum(ops.square(features), axis=-1, keepdims=True))
    similarity = ops.matmul(features[:, ::2], ops.transpose(features[:, 1::2], (0, 2, 1)))  # (B, even, odd)
    even = similarity.shape[1]
    best = ops.max(similarity, axis=2)
    # Ranks by counting and moves by matrix products: LiteRT runs these well, and sorting and scattering badly.
    earlier = np.tril(np.ones((even, even), bool), -1)
    ahead = ops.where(earlier, best[:, None, :] >= best[:, :, None], best[:, None, :] > best[:, :, None])
    rank = ops.sum(ops.cast(ahead, "float32"), axis=2)[:, None, :]  # (B, 1, even)
    kept = ops.equal(rank, np.arange(count, even, dtype="float32")[:, None])
    match = ops.cast(similarity >= best[:, :, None], "float32")
    match = ops.transpose(match / ops.sum(match, axis=2, keepdims=True), (0, 2, 1))  # a tie is shared
    route = ops.concatenate([ops.cast(kept, "float32"), match * ops.cast(rank < count, "float32")], axis=1)

    def gather(values: Any) -> Any:
        return ops.matmul(route, values[:, ::2]) + ops.pad(values[:, 1::2], ((0, 0), (even - count, 0), (0, 0)))

    merged_sizes = gather(sizes)
    return gather(tokens * sizes) / merged_sizes, merged_sizes


@keras.saving.register_keras_serializable("mmdoc")
class Attention(keras.Layer):
    """Attention over (B, tokens, width), in which a merged token counts as often as the tokens it holds."""

    def __init__(self, heads: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.heads = heads

    def call(self, queries: Any, keys: Any, values: Any, sizes: Any) -> Any:
        width, heads = keys.shape[-1], self.heads

        def by_head(tokens: Any, order: tuple[int, ...]) -> Any:
            return ops.transpose(ops.reshape(tokens, (-1, tokens.shape[1], heads, width // heads)), order)

        scores = ops.matmul(by_head(queries * (width // heads) ** -0.5, (0, 2, 1, 3)), by_head(keys, (0, 2, 3, 1)))
        weights = ops.softmax(scores + ops.reshape(ops.log(sizes), (-1, 1, 1, keys.shape[1])))
        mixed = ops.transpose(ops.matmul(weights, by_head(values, (0, 2, 1, 3))), (0, 2, 1, 3))
        return ops.reshape(mixed, (-1, queries.shape[1], width))

    def compute_output_shape(self, queries_shape: tuple) -> tuple:
        return queries_shape

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"heads": self.heads}


@keras.saving.register_keras_serializable("mmdoc")
class MergeTokens(keras.Layer):
    """Merges `count` tokens by their attention keys. With `spare_last`, the last token stays as it is."""

    def __init__(self, count: int, heads: int, spare_last: bool, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.count = count
        self.heads = heads
        self.spare_last = spare_last

    def call(self, tokens: Any, sizes: Any, keys: Any) -> tuple[Any, Any]:
        _, length, width = keys.shape
        features = ops.mean(ops.reshape(keys, (-1, length, self.heads, width // self.heads)), axis=2)
        if not self.spare_last:
            return merge(tokens, sizes, features, self.count)
        others, other_sizes = merge(tokens[:, :-1], sizes[:, :-1], features[:, :-1], self.count)
        return ops.concatenate([others, tokens[:, -1:]], 1), ops.concatenate([other_sizes, sizes[:, -1:]], 1)

    def compute_output_shape(self, tokens_shape: tuple, sizes_shape: tuple) -> tuple:
        return tuple((shape[0], shape[1] - self.count, shape[2]) for shape in (tokens_shape, sizes_shape))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"count": self.count, "heads": self.heads, "spare_last": self.spare_last}


@keras.saving.register_keras_serializable("mmdoc")
class AddLearned(keras.Layer):
    """Adds one learned vector to each token: position embeddings, or on zeros the pooling head's query."""

    def build(self, tokens_shape: tuple) -> None:
        self.vectors = self.add_weight(tokens_shape[1:], "zeros", name="vectors")

    def call(self, tokens: Any) -> Any:
        return tokens + self.vectors
