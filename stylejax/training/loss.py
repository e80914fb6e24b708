"""Label-smoothed cross-entropy."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float, Int

from stylejax.data.batches import Batch
from stylejax.data.symbols import PAD
from stylejax.models.interface import Params, Prediction, Seq2Seq


class Totals(NamedTuple):
    """Sums over a batch, so that batches of any size add up."""

    loss: Float[Array, ""]
    tokens: Float[Array, ""]


def batch_loss(
    model: Seq2Seq, regularizers: tuple, params: Params, batch: Batch, key: Array | None = None
) -> Totals:
    """With a `key`, dropout is on. `regularizers` go to `cross_entropy`."""
    prediction = model.apply(params, *batch, rngs=None if key is None else {"dropout": key})
    return cross_entropy(prediction, batch.target, *regularizers)  # type: ignore[arg-type]


def cross_entropy(
    prediction: Prediction,
    target: Int[Array, "batch target"],
    smoothing: float = 0.0,
    generator_share: float = 0.0,
) -> Totals:
    """With a copy head, smoothing acts on the output layer, which alone covers the vocabulary.

    `generator_share` of the loss asks for each token without copying it. Otherwise pairs that
    are nearly all copy shut the gate, and fine-tuning cannot open it again.
    """
    logits, pointer = prediction
    normalizer = jax.nn.logsumexp(logits, axis=-1)
    log_probs = jnp.take_along_axis(logits, target[..., None], axis=-1)[..., 0] - normalizer
    if pointer is not None:
        generated, mixed = log_probs + pointer.generate_log_prob, pointer.mix_at(log_probs, target)
        log_probs = (1 - generator_share) * mixed + generator_share * generated
    if smoothing:
        log_probs = (1 - smoothing) * log_probs + smoothing * (logits.mean(axis=-1) - normalizer)
    counted = (target != PAD).astype(jnp.float32)
    return Totals(-jnp.sum(log_probs * counted), counted.sum())
