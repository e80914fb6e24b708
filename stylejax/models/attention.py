"""Multi-head attention, and the Transformer block around it.

The query axis holds positions in training and beams in search, so one code path serves both.
"""

from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import DTypeLike
from jaxtyping import Bool, Float, Int

from stylejax.models.layers import Dense, Dropout, layer_norm
from stylejax.models.products import product

MASKED = -1e9  # finite, so that a row of nothing but padding still has a softmax


def mask_bias(visible: Bool[Array, "*shape"]) -> Float[Array, "*shape"]:
    return jnp.where(visible, 0.0, MASKED)


class KeyValues(NamedTuple):
    keys: Float[Array, "batch head key depth"]
    values: Float[Array, "batch head key depth"]

    def astype(self, dtype: DTypeLike) -> "KeyValues":
        return KeyValues(self.keys.astype(dtype), self.values.astype(dtype))

    def written(self, new: "KeyValues", start: Int[Array, ""]) -> "KeyValues":
        def write(cached: Array, update: Array) -> Array:
            return jax.lax.dynamic_update_slice_in_dim(cached, update, start, axis=2)

        return jax.tree.map(write, self, new.astype(self.keys.dtype))


class Attention(nn.Module):
    width: int
    heads: int
    dropout: float
    dtype: str

    def setup(self) -> None:
        self.query, self.key, self.value, self.output = (
            Dense(self.width, self.dtype) for _ in range(4)
        )
        self.drop = Dropout(self.dropout)

    def key_values(self, context: Float[Array, "batch key width"]) -> KeyValues:
        return KeyValues(self._by_head(self.key(context)), self._by_head(self.value(context)))

    def __call__(
        self,
        x: Float[Array, "batch query width"],
        context: KeyValues,
        bias: Float[Array, "#batch #head #query key"],
    ) -> Float[Array, "batch query width"]:
        queries = self._by_head(self.query(x) * (self.width // self.heads) ** -0.5)
        scores = product("bhqd,bhkd->bhqk", queries, context.keys, self.dtype)
        weights = self.drop(jax.nn.softmax(scores + bias))
        mixed = product("bhqk,bhkd->bhqd", weights, context.values, self.dtype)
        return self.output(mixed.swapaxes(1, 2).reshape(x.shape))

    def _by_head(self, x: Float[Array, "batch n width"]) -> Float[Array, "batch head n depth"]:
        return x.reshape(*x.shape[:2], self.heads, -1).swapaxes(1, 2)


class Block(nn.Module):
    """Pre-norm self-attention, attention to the source if there is one, and feed-forward."""

    width: int
    heads: int
    hidden: int
    dropout: float
    inner_dropout: float
    dtype: str

    def setup(self) -> None:
        self.self_attention, self.cross_attention = (
            Attention(self.width, self.heads, self.inner_dropout, self.dtype) for _ in range(2)
        )
        self.self_norm, self.cross_norm, self.feed_forward_norm = (layer_norm() for _ in range(3))
        self.expand, self.contract = Dense(self.hidden, self.dtype), Dense(self.width, self.dtype)
        self.drop, self.inner_drop = Dropout(self.dropout), Dropout(self.inner_dropout)

    def __call__(
        self,
        x: Float[Array, "batch query width"],
        bias: Float[Array, "#batch #head #query key"],
        source: tuple[KeyValues, Float[Array, "batch #head #query source"]] | None = None,
        cache: tuple[KeyValues, Int[Array, ""]] | None = None,
    ) -> tuple[Float[Array, "batch query width"], KeyValues]:
        """With a `cache` and a place in it, the keys of `x` join those of earlier steps."""
        normed = self.self_norm(x)
        context = self.self_attention.key_values(normed)
        if cache is not None:
            context = cache[0].written(context, start=cache[1])
        x += self.drop(self.self_attention(normed, context, bias))
        if source is not None:
            x += self.drop(self.cross_attention(self.cross_norm(x), *source))
        hidden = self.inner_drop(nn.relu(self.expand(self.feed_forward_norm(x))))
        return x + self.drop(self.contract(hidden)), context
