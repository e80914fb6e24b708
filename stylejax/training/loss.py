"""Label-smoothed cross-entropy."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float, Int

from stylejax.data.symbols import PAD
from stylejax.models.interface import Prediction


class Totals(NamedTuple):
    """Sums over a batch, so that batches of any size add up."""

    loss: Float[Array, ""]
    tokens: Float[Array, ""]


def cross_entropy(
    prediction: Prediction, target: Int[Array, "batch target"], smoothing: float
) -> Totals:
    """With a copy head, smoothing acts on the output layer, which alone covers the vocabulary."""
    logits = prediction.logits
    normalizer = jax.nn.logsumexp(logits, axis=-1)
    log_probs = jnp.take_along_axis(logits, target[..., None], axis=-1)[..., 0] - normalizer
    if prediction.pointer is not None:
        log_probs = prediction.pointer.mix_at(log_probs, target)
    smoothed = log_probs
    if smoothing:
        smoothed = (1 - smoothing) * log_probs + smoothing * (logits.mean(axis=-1) - normalizer)
    counted = (target != PAD).astype(jnp.float32)
    return Totals(-jnp.sum(smoothed * counted), counted.sum())
