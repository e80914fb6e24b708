"""The LSTM encoder-decoder with MLP attention and input feeding.

Its states have `architecture.state` units, and are projected to `width` for the tied output layer.
"""

from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float, Int

from stylejax.models.attention import mask_bias
from stylejax.models.cursor import CopyFeatures, copy_prior
from stylejax.models.interface import Seq2Seq, follow
from stylejax.models.layers import FAN_IN_INIT, Dense, Dropout, layer_norm, whole
from stylejax.models.products import product

Cell = tuple[Float[Array, "*lead state"], Float[Array, "*lead state"]]  # memory c and output h


class Source(NamedTuple):
    keys: Float[Array, "batch source state"]
    values: Float[Array, "batch source state"]
    mask: Bool[Array, "batch source"]


class Carry(NamedTuple):
    cells: list[Cell]
    fed: Float[Array, "batch beam state"]  # the last step's output, which joins the next input


class Layer(nn.Module):
    size: int
    dtype: str

    def setup(self) -> None:
        self.input = Dense(4 * self.size, self.dtype, FAN_IN_INIT)
        shape = (self.size, 4 * self.size)
        self.kernel = self.param("kernel", nn.initializers.orthogonal(), shape)

    def __call__(
        self, x: Float[Array, "batch time input"], mask: Bool[Array, "batch time"], reverse: bool
    ) -> Float[Array, "batch time state"]:
        """Reads a sequence. The state stays as it is over padding."""
        kernel = self.kernel

        def read(cell: Cell, inputs: tuple[Array, Array]) -> tuple[Cell, Array]:
            projected, is_token = inputs
            new = _updated(cell, projected, kernel, self.dtype)
            cell = jax.tree.map(lambda a, b: jnp.where(is_token[:, None], a, b), new, cell)
            return cell, cell[1]

        zeros = jnp.zeros((len(x), self.size))
        by_time = self.input(x).swapaxes(0, 1), mask.T
        return jax.lax.scan(read, (zeros, zeros), by_time, reverse=reverse)[1].swapaxes(0, 1)

    def step(self, cell: Cell, x: Float[Array, "*lead input"]) -> Cell:
        return _updated(cell, self.input(x), self.kernel, self.dtype)


def _updated(cell: Cell, projected: Array, kernel: Array, dtype: str) -> Cell:
    gates = projected + product("...i,io->...o", cell[1], kernel, dtype)
    enter, forget, candidate, emit = map(whole, jnp.split(whole(gates), 4, axis=-1))
    # The 1 makes a new model remember.
    memory = nn.sigmoid(forget + 1) * cell[0] + nn.sigmoid(enter) * jnp.tanh(candidate)
    return memory, nn.sigmoid(emit) * jnp.tanh(memory)


def _joined(left: Array, right: Array) -> Array:
    return whole(jnp.concatenate([whole(left), whole(right)], axis=-1))


class Squash(nn.Module):
    """Dense, norm, tanh."""

    size: int
    dtype: str

    @nn.compact
    def __call__(self, x: Float[Array, "*lead input"]) -> Float[Array, "*lead state"]:
        return jnp.tanh(layer_norm()(Dense(self.size, self.dtype, FAN_IN_INIT)(x)))


class LSTM(Seq2Seq):
    """`dropout` acts on the embeddings, and `inner_dropout` on the decoder's hidden state."""

    def setup(self) -> None:
        super().setup()
        shape, size, dtype = self.architecture, self.architecture.state, self.dtype
        self.forward, self.backward = Layer(size // 2, dtype), Layer(size // 2, dtype)
        self.encoder = [Layer(size, dtype) for _ in range(shape.encoder_layers - 1)]
        self.decoder = [Layer(size, dtype) for _ in range(shape.decoder_layers)]
        self.bridges = [(Squash(size, dtype), Squash(size, dtype)) for _ in self.decoder]
        self.query, self.key = Dense(size, dtype, FAN_IN_INIT), Dense(size, dtype, FAN_IN_INIT)
        self.energy = self.param("energy", nn.initializers.normal(size**-0.5), (size,))
        self.combine, self.output = Squash(size, dtype), Dense(shape.width, dtype, FAN_IN_INIT)
        self.drop, self.inner_drop = Dropout(self.dropout), Dropout(self.inner_dropout)

    def encode(
        self, x: Float[Array, "batch source width"], mask: Bool[Array, "batch source"]
    ) -> Float[Array, "batch source state"]:
        x = self.drop(x)
        x = _joined(self.forward(x, mask, False), self.backward(x, mask, True))
        for layer in self.encoder:
            x = layer(x, mask, reverse=False)
        return x

    def decode(
        self,
        x: Float[Array, "batch target width"],
        memory: Float[Array, "batch source state"],
        mask: Bool[Array, "batch source"],
        features: CopyFeatures,
    ) -> Float[Array, "batch target width"]:
        source, carry = self.start_decoder(memory, mask, beam=1, steps=x.shape[1])

        def advance(self: "LSTM", carry: Carry, inputs: tuple) -> tuple[Carry, Array]:
            carry = self._advance(source, carry, *jax.tree.map(lambda x: x[:, None], inputs))
            return carry, carry.fed[:, 0]

        rngs: dict = {"params": False, "dropout": True}
        scan = nn.scan(advance, variable_broadcast="params", split_rngs=rngs, in_axes=1, out_axes=1)
        _, fed = scan(self, carry, (self.drop(x), copy_prior(features)))
        return self.output(fed)

    def start_decoder(
        self,
        memory: Float[Array, "batch source state"],
        mask: Bool[Array, "batch source"],
        beam: int,
        steps: int,
    ) -> tuple[Source, Carry]:
        last = follow(memory, mask.sum(axis=1, keepdims=True) - 1).repeat(beam, axis=1)
        cells = [(to_memory(last), to_output(last)) for to_memory, to_output in self.bridges]
        return Source(self.key(memory), memory, mask), Carry(cells, jnp.zeros_like(last))

    def step_decoder(
        self,
        state: tuple[Source, Carry],
        x: Float[Array, "batch beam width"],
        parents: Int[Array, "batch beam"],
        position: Int[Array, ""],
        features: CopyFeatures,
    ) -> tuple[Float[Array, "batch beam width"], tuple[Source, Carry]]:
        source, carry = state
        carry = jax.tree.map(lambda part: follow(part, parents), carry)
        carry = self._advance(source, carry, x, copy_prior(features))
        return self.output(carry.fed), (source, carry)

    def _advance(
        self,
        source: Source,
        carry: Carry,
        x: Float[Array, "batch beam width"],
        prior: Float[Array, "batch beam source"] | None,
    ) -> Carry:
        x, cells = _joined(x, carry.fed), []
        for layer, cell in zip(self.decoder, carry.cells, strict=True):
            cells.append(layer.step(cell, x))
            x = cells[-1][1]
        hidden = jnp.tanh(self.query(x)[:, :, None] + source.keys[:, None])
        scores = jnp.sum(hidden * self.energy, axis=-1) + mask_bias(source.mask)[:, None]
        weights = jax.nn.softmax(scores if prior is None else scores + prior)
        context = product("bqs,bsd->bqd", weights, source.values, self.dtype)
        return Carry(cells, self.combine(self.inner_drop(_joined(x, context))))
