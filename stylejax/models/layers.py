"""Layers that every family is made of.

Weights and activations are float32. `dtype` is what matrix products round their operands to.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array
from jax.sharding import PartitionSpec
from jaxtyping import Float, Int

from stylejax.models.live import on_live
from stylejax.models.products import product

_FEW_ROWS = 8
FAN_IN_INIT = nn.initializers.variance_scaling(2.34 / 3, "fan_in", "uniform")
layer_norm = partial(nn.LayerNorm, epsilon=1e-5)  # as in PyTorch, so that weights carry over


class Dense(nn.Module):
    features: int
    dtype: str
    kernel_init: nn.initializers.Initializer = nn.initializers.xavier_uniform()
    use_bias: bool = True

    @nn.compact
    def __call__(self, x: Float[Array, "*lead input"]) -> Float[Array, "*lead output"]:
        kernel = self.param("kernel", self.kernel_init, (x.shape[-1], self.features))
        bias = self.param("bias", nn.initializers.zeros, (self.features,)) if self.use_bias else 0
        return on_live(lambda x: product("...i,io->...o", x, kernel, self.dtype) + bias, x)


class Embedding(nn.Module):
    rows: int
    width: int

    def setup(self) -> None:
        initializer = nn.initializers.normal(self.width**-0.5)
        self.table = self.param("table", initializer, (self.rows, self.width))

    def __call__(self, indices: Int[Array, "*lead"]) -> Float[Array, "*lead width"]:
        table = self.table
        if table.dtype != jnp.float32:  # or a CPU would convert all of it before a search's loop
            table, indices = jax.lax.optimization_barrier((table, indices))
        return whole(table[indices]).astype(jnp.float32)


class TiedEmbedding(Embedding):
    """One table for the source, the target and the output layer."""

    dtype: str
    use_bias: bool = True

    def setup(self) -> None:
        super().setup()
        self.bias = self.param("bias", nn.initializers.zeros, (self.rows,)) if self.use_bias else 0

    def logits(self, x: Float[Array, "*lead width"]) -> Float[Array, "*lead vocabulary"]:
        rows = x.reshape(-1, self.width)
        if self.dtype != "float32" or len(rows) > _FEW_ROWS or jax.default_backend() != "cpu":
            return product("...d,vd->...v", x, self.table, self.dtype) + self.bias
        # With the table on the left, a CPU reads it in place instead of rearranging it first.
        apart = jax.lax.optimization_barrier
        columns = apart(product("vd,dn->vn", self.table, apart(rows.T), self.dtype))
        return columns.T.reshape(*x.shape[:-1], -1) + self.bias


class Dropout(nn.Module):
    """Active when the model is applied with a `dropout` key.

    The mask is a hash of each element's place, which fuses into its neighbours and costs a
    fraction of a general-purpose generator.
    """

    rate: float

    def __call__(self, x: Float[Array, "*shape"]) -> Float[Array, "*shape"]:
        if self.rate == 0 or not self.has_rng("dropout"):
            return x
        first, second = jax.random.key_data(self.make_rng("dropout"))[:2]
        bits = (jnp.arange(x.size, dtype=jnp.uint32).reshape(x.shape) + first) ^ second
        for shift, multiplier in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):  # MurmurHash3's mixer
            bits = (bits ^ (bits >> shift)) * jnp.uint32(multiplier)
        return jnp.where(bits >= jnp.uint32(self.rate * 2**32), x / (1 - self.rate), 0)


def traced_once(layers: Sequence[nn.Module]) -> Iterator[Callable[..., Any]]:
    """Layers that differ only in their weights, as calls of one function that JAX traces once."""
    shared = jax.jit(layers[0].clone(parent=None, name=None).apply) if layers else None
    for layer in layers:
        if shared is None or layer.is_initializing():
            yield layer
        else:
            rngs = {"dropout": layer.make_rng("dropout")} if layer.has_rng("dropout") else {}
            yield partial(shared, layer.variables, rngs=rngs)


def whole(x: Float[Array, "*lead width"]) -> Float[Array, "*lead width"]:
    """Under tensor parallelism, keeps the last axis in one piece. To cut or join an axis that is
    spread over devices, they would have to trade parts of it."""
    mesh = jax.sharding.get_abstract_mesh()
    if "tensor" not in mesh.auto_axes or mesh.shape["tensor"] == 1:
        return x
    lead = [PartitionSpec.UNCONSTRAINED] * (x.ndim - 1)
    return jax.lax.with_sharding_constraint(x, PartitionSpec(*lead, None))


def sinusoids(positions: Int[Array, "*lead"], width: int) -> Float[Array, "*lead width"]:
    angles = positions[..., None] * 10_000 ** (-jnp.arange(0, width, 2) / width)
    return jnp.concatenate([jnp.sin(angles), jnp.cos(angles)], axis=-1)
