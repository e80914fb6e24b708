"""The copy head: a pointer into the source, mixed with the output layer by a gate."""

from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float, Int

from stylejax.data.symbols import PAD
from stylejax.models.attention import mask_bias
from stylejax.models.cursor import PRIOR_WEIGHTS, CopyFeatures
from stylejax.models.layers import Dense
from stylejax.models.products import product

_TINY = 1e-30


class Pointer(NamedTuple):
    """p(token) = p(generate) softmax(logits)[token] + the sum of p(copy j) where it stands."""

    source: Int[Array, "batch 1 source"]
    copy_probs: Float[Array, "batch query source"]
    generate_log_prob: Float[Array, "batch query"]

    def mix_at(
        self, log_probs: Float[Array, "batch query"], tokens: Int[Array, "batch query"]
    ) -> Float[Array, "batch query"]:
        """The mixture for chosen tokens alone, which is all that a loss needs."""
        copied = jnp.sum(self.copy_probs * (tokens[:, :, None] == self.source), axis=-1)
        return jnp.logaddexp(log_probs + self.generate_log_prob, jnp.log(copied + _TINY))

    def mix(
        self, logits: Float[Array, "batch query vocabulary"]
    ) -> Float[Array, "batch query vocabulary"]:
        """The mixture as logits. Only those of the source's tokens have to change."""
        batch, queries, _ = logits.shape
        at_source = (
            jnp.arange(batch)[:, None, None],
            jnp.arange(queries)[None, :, None],
            self.source,
        )
        same_token = self.source.swapaxes(1, 2) == self.source
        copied = product("bqs,bsr->bqr", self.copy_probs, same_token, "float32")
        to_logit = jax.nn.logsumexp(logits, axis=-1) - self.generate_log_prob
        mixed = jnp.logaddexp(logits[at_source], jnp.log(copied + _TINY) + to_logit[..., None])
        return logits.at[at_source].set(mixed)


class CopyHead(nn.Module):
    width: int
    dtype: str

    def setup(self) -> None:
        self.query, self.key = (
            Dense(self.width // 2, self.dtype),
            Dense(self.width // 2, self.dtype),
        )
        self.control = Dense(1 + len(PRIOR_WEIGHTS), self.dtype, nn.initializers.zeros)

    def __call__(
        self,
        x: Float[Array, "batch query width"],
        source: Int[Array, "batch source"],
        keys: Float[Array, "batch source depth"],
        features: CopyFeatures,
    ) -> Pointer:
        control = self.control(x)
        gate, weights = control[..., 0], control[..., 1:] + jnp.array(PRIOR_WEIGHTS)
        scores = product("bqd,bsd->bqs", self.query(x), keys, self.dtype) * keys.shape[-1] ** -0.5
        scores += sum(weights[..., n, None] * feature for n, feature in enumerate(features))
        attention = jax.nn.softmax(scores + mask_bias(source != PAD)[:, None])
        copy_probs = attention * nn.sigmoid(gate)[..., None]
        return Pointer(source[:, None], copy_probs, nn.log_sigmoid(-gate))
