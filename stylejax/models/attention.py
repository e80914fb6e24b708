"""Multi-head attention, and the block around it that every kind of Transformer is made of.

The query axis holds positions in training and beams in search, so one code path serves both.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float, Int

from stylejax.models.cache import Cache, KeyValues
from stylejax.models.layers import Dense, Dropout
from stylejax.models.live import on_live

MASKED = -1e9  # finite, so that a row of nothing but padding still has a softmax
ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "relu": nn.relu,
    "gelu": lambda x: x * (1 + jax.lax.erf(x * 0.5**0.5)) / 2,
    **dict.fromkeys(("gelu_new", "gelu_pytorch_tanh"), nn.gelu),  # its approximation
    **dict.fromkeys(("swish", "silu"), nn.silu),
}


@dataclass(frozen=True)
class BlockDesign:
    """The defaults are the style paper's."""

    width: int
    heads: int
    hidden: int
    depth: int | None = None  # of a head, if the heads do not share out the width
    activation: str = "relu"
    gated: bool = False  # the activation multiplies a second projection
    post_norm: bool = False
    bare: bool = False  # as in T5: no biases, no centring, no scaling of attention scores
    epsilon: float = 1e-5

    def norm(self) -> nn.Module:
        return (nn.RMSNorm if self.bare else nn.LayerNorm)(epsilon=self.epsilon)


def mask_bias(visible: Bool[Array, "*shape"]) -> Float[Array, "*shape"]:
    return jnp.where(visible, 0.0, MASKED)


class Attention(nn.Module):
    design: BlockDesign
    dropout: float
    dtype: str

    def setup(self) -> None:
        design = self.design
        dense = partial(Dense, dtype=self.dtype, use_bias=not design.bare)
        inner = design.heads * design.depth if design.depth else design.width
        self.query, self.key, self.value = (dense(inner) for _ in range(3))
        self.output = dense(design.width)
        self.drop = Dropout(self.dropout)

    def key_values(self, context: Float[Array, "batch key width"]) -> KeyValues:
        keys, values = on_live(lambda x: (self.key(x), self.value(x)), context)
        return KeyValues(self._by_head(keys).swapaxes(2, 3), self._by_head(values))

    def __call__(
        self,
        x: Float[Array, "batch query width"],
        context: KeyValues | Cache,
        bias: Float[Array, "#batch #head #query key"],
    ) -> Float[Array, "batch query width"]:
        queries = self._by_head(self.query(x))
        scale = 1.0 if self.design.bare else queries.shape[-1] ** -0.5
        weights = jax.nn.softmax(context.scores(queries * scale, self.dtype) + bias)
        mixed = context.mixed(self.drop(weights), self.dtype)
        return self.output(mixed.swapaxes(1, 2).reshape(*x.shape[:2], -1))

    def _by_head(self, x: Float[Array, "batch n width"]) -> Float[Array, "batch head n depth"]:
        return x.reshape(*x.shape[:2], self.design.heads, -1).swapaxes(1, 2)


class Block(nn.Module):
    """Self-attention, attention to the source if there is one, and feed-forward."""

    design: BlockDesign
    dropout: float
    inner_dropout: float
    dtype: str

    def setup(self) -> None:
        design = self.design
        dense = partial(Dense, dtype=self.dtype, use_bias=not design.bare)
        self.self_attention, self.cross_attention = (
            Attention(design, self.inner_dropout, self.dtype) for _ in range(2)
        )
        self.self_norm, self.cross_norm, self.feed_forward_norm = (design.norm() for _ in range(3))
        self.expand, self.gate = dense(design.hidden), dense(design.hidden)
        self.contract = dense(design.width)
        self.drop, self.inner_drop = Dropout(self.dropout), Dropout(self.inner_dropout)

    def __call__(
        self,
        x: Float[Array, "batch query width"],
        bias: Float[Array, "#batch #head #query key"],
        source: tuple[KeyValues | Cache, Float[Array, "batch #head #query source"]] | None = None,
        cache: tuple[Cache, Int[Array, ""]] | None = None,
    ) -> tuple[Float[Array, "batch query width"], Any]:
        """With a `cache` and a place in it, the keys of `x` join those of earlier steps."""
        queries = self._before(self.self_norm, x)
        own = self.self_attention.key_values(queries)
        context = own if cache is None else cache[0].written(own, first=cache[1])
        x = self._after(self.self_norm, x, self.self_attention(queries, context, bias))
        if source is not None:
            queries = self._before(self.cross_norm, x)
            x = self._after(self.cross_norm, x, self.cross_attention(queries, *source))
        return on_live(self._feed_forward, x), context

    def _feed_forward(self, x: Float[Array, "*lead width"]) -> Float[Array, "*lead width"]:
        normed = self._before(self.feed_forward_norm, x)
        hidden = ACTIVATIONS[self.design.activation](self.expand(normed))
        if self.design.gated:
            hidden *= self.gate(normed)
        return self._after(self.feed_forward_norm, x, self.contract(self.inner_drop(hidden)))

    def _before(self, norm: nn.Module, x: Array) -> Array:
        return x if self.design.post_norm else norm(x)

    def _after(self, norm: nn.Module, x: Array, update: Array) -> Array:
        x += self.drop(update)
        return norm(x) if self.design.post_norm else x
