"""The pre-norm Transformer."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float, Int

from stylejax.models.attention import Block, KeyValues, mask_bias
from stylejax.models.cursor import CopyFeatures, copy_prior
from stylejax.models.interface import Seq2Seq, follow
from stylejax.models.layers import Dropout, layer_norm, sinusoids


class DecoderState(NamedTuple):
    """The cache never moves. Step t writes slots `t * beam` onwards, and when beams are
    reordered, only the mask of the slots that each descends from follows them."""

    caches: list[KeyValues]
    ancestors: Bool[Array, "batch beam slot"]
    sources: list[KeyValues]
    mask: Bool[Array, "batch source"]


class Transformer(Seq2Seq):
    def setup(self) -> None:
        super().setup()
        shape = self.architecture
        sizes = (shape.width, shape.heads, shape.hidden, self.dropout, self.inner_dropout)
        self.encoder = [Block(*sizes, self.dtype) for _ in range(shape.encoder_layers)]
        self.decoder = [Block(*sizes, self.dtype) for _ in range(shape.decoder_layers)]
        self.encoder_norm, self.decoder_norm = layer_norm(), layer_norm()
        self.drop = Dropout(self.dropout)

    def encode(
        self, x: Float[Array, "batch source width"], mask: Bool[Array, "batch source"]
    ) -> Float[Array, "batch source width"]:
        positions = jnp.arange(x.shape[1])
        bias = mask_bias(mask)[:, None, None] + self._locality(positions, positions)
        x = self._positioned(x, positions)
        for block in self.encoder:
            x, _ = block(x, bias)
        return self.encoder_norm(x)

    def decode(
        self,
        x: Float[Array, "batch target width"],
        memory: Float[Array, "batch source width"],
        mask: Bool[Array, "batch source"],
        features: CopyFeatures,
    ) -> Float[Array, "batch target width"]:
        positions = jnp.arange(x.shape[1])
        bias = mask_bias(positions[:, None] >= positions) + self._locality(positions, positions)
        source_bias = self._source_bias(mask, features)
        x = self._positioned(x, positions)
        for block in self.decoder:
            x, _ = block(x, bias, (block.cross_attention.key_values(memory), source_bias))
        return self.decoder_norm(x)

    def start_decoder(
        self,
        memory: Float[Array, "batch source width"],
        mask: Bool[Array, "batch source"],
        beam: int,
        steps: int,
    ) -> DecoderState:
        (batch, _, width), heads = memory.shape, self.architecture.heads
        empty = jnp.zeros((batch, heads, steps * beam, width // heads), self.dtype)
        return DecoderState(
            caches=[KeyValues(empty, empty) for _ in self.decoder],
            ancestors=jnp.zeros((batch, beam, steps * beam), bool),
            sources=[
                block.cross_attention.key_values(memory).astype(self.dtype)
                for block in self.decoder
            ],
            mask=mask,
        )

    def step_decoder(
        self,
        state: DecoderState,
        x: Float[Array, "batch beam width"],
        parents: Int[Array, "batch beam"],
        position: Int[Array, ""],
        features: CopyFeatures,
    ) -> tuple[Float[Array, "batch beam width"], DecoderState]:
        _, beam, slot_count = state.ancestors.shape
        slots, first = jnp.arange(slot_count), position * beam
        ancestors = follow(state.ancestors, parents) | (slots == first + jnp.arange(beam)[:, None])
        bias = mask_bias(ancestors)[:, None] + self._locality(position[None], slots // beam)
        source_bias = self._source_bias(state.mask, features)
        x = self._positioned(x, position)
        caches = []
        for block, source, cache in zip(self.decoder, state.sources, state.caches, strict=True):
            x, cache = block(x, bias, (source, source_bias), (cache, first))
            caches.append(cache)
        return self.decoder_norm(x), state._replace(caches=caches, ancestors=ancestors)

    def _positioned(self, x: Array, positions: Array) -> Array:
        return self.drop(x * x.shape[-1] ** 0.5 + sinusoids(positions, x.shape[-1]))

    def _locality(
        self, queries: Int[Array, " query"], keys: Int[Array, " key"]
    ) -> Float[Array, "head query key"] | float:
        """Starts heads off on the neighbours, left and right in turn, each pair more loosely."""
        if not self.architecture.local_attention:
            return 0.0
        head = jnp.arange(self.architecture.heads)[:, None, None]
        centre, slope = jnp.where(head % 2, 1, -1), 1.5 / 6.0 ** (head // 2)
        return -slope * jnp.abs(keys - queries[:, None] - centre)

    def _source_bias(
        self, mask: Bool[Array, "batch source"], features: CopyFeatures
    ) -> Float[Array, "batch #head #query source"]:
        """Draws the heads to the cursor, from firmly to hardly."""
        bias = mask_bias(mask)[:, None, None]
        if (prior := copy_prior(features)) is None:
            return bias
        firmness = jnp.linspace(1.0, 0.25, self.architecture.heads)[:, None, None]
        return bias + firmness * prior[:, None]
