"""Losses, each as one value a pair. The training step averages them, once, over all replicas."""

from typing import Any

from keras import ops

from mmdoc.labels import Scheme
from mmdoc.models.packing import owners, pack


def text_loss(tokens: Any, word_logits: Any) -> Any:
    """Cross-entropy summed over each pair's real tokens, in nats."""
    ids = pack(tokens)[0]
    counts = ops.sum(ops.cast(tokens > 0, "int32"), axis=(1, 2))
    return ops.segment_sum(cross_entropy(ids, word_logits), owners(counts), ops.shape(tokens)[0])


def squared_error(target: Any, predicted: Any) -> Any:
    """The mean over each pair's values."""
    if tuple(target.shape[1:]) != tuple(predicted.shape[1:]):
        # (B) against (B, 1) would broadcast, and pull every output towards the batch's mean.
        raise ValueError(f"targets {target.shape} and predictions {predicted.shape} differ in shape")
    return ops.mean(ops.square(predicted - target), axis=tuple(range(1, len(target.shape))))


def cross_entropy(classes: Any, logits: Any) -> Any:
    return ops.sparse_categorical_crossentropy(classes, logits, from_logits=True)


def distance_aware_loss(classes: Any, logits: Any, scheme: Scheme, anchor: float) -> Any:
    """The expected distance to the true label (equation 4.14), plus `anchor` times the cross-entropy.

    The distance alone is linear in the probabilities: it drives the softmax into the corner of the
    cheapest constant answer, where no gradient is left to bring it back.
    """
    distances = ops.take(ops.array(scheme.distances, logits.dtype), classes, axis=0)  # (B, classes)
    return ops.sum(ops.softmax(logits) * distances, axis=1) + anchor * cross_entropy(classes, logits)


def describes_loss(target: Any, logit: Any) -> Any:
    """Binary cross-entropy of a logit (B, 1) against a share (B)."""
    return ops.softplus(logit[:, 0]) - target * logit[:, 0]


def evidence_loss(shares: Any, logits: Any) -> Any:
    """Cross-entropy against each sentence's share (B, S) of the evidence."""
    return -ops.sum(shares * ops.log_softmax(logits, axis=1), axis=1)
