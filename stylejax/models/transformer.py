"""The pre-norm Transformer. Pretrained ones change its design and what surrounds its blocks."""

from typing import Literal, NamedTuple

import flax.linen as nn
import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float, Int

from stylejax.models.attention import Block, BlockDesign, mask_bias
from stylejax.models.cache import Cache, KeyValues
from stylejax.models.cursor import CopyFeatures, Cursor, copy_prior, matches
from stylejax.models.interface import SearchState, Seq2Seq, follow
from stylejax.models.layers import Dropout, sinusoids, traced_once

Side = Literal["encoder", "decoder"]


class DecoderState(NamedTuple):
    """The cache never moves. Step t writes slots `t * beam` onwards, and when beams are
    reordered, only the mask of the slots that each descends from follows them."""

    caches: list[Cache]
    ancestors: Bool[Array, "batch beam slot"]
    sources: list[Cache]
    mask: Bool[Array, "batch source"]


class Transformer(Seq2Seq):
    def setup(self) -> None:
        super().setup()
        shape, design = self.architecture, self.design()
        block = (design, self.dropout, self.inner_dropout, self.dtype)
        self.encoder = [Block(*block) for _ in range(shape.encoder_layers)]
        self.decoder = [Block(*block) for _ in range(shape.decoder_layers)]
        self.encoder_norm, self.decoder_norm = design.norm(), design.norm()
        self.drop = Dropout(self.dropout)

    def design(self) -> BlockDesign:
        shape = self.architecture
        return BlockDesign(shape.width, shape.heads, shape.hidden)

    def enter(
        self, side: Side, x: Float[Array, "batch query width"], positions: Int[Array, " #query"]
    ) -> Float[Array, "batch query width"]:
        """What embeddings go through before the blocks."""
        return x * x.shape[-1] ** 0.5 + sinusoids(positions, x.shape[-1])

    def leave(
        self, side: Side, x: Float[Array, "batch query width"]
    ) -> Float[Array, "batch query width"]:
        return self.norm(side)(x)

    def position_bias(
        self, side: Side, distances: Int[Array, "query key"]
    ) -> Float[Array, "head query key"] | float:
        """Starts heads off on the neighbours, left and right in turn, each pair more loosely."""
        if not self.architecture.local_attention:
            return 0.0
        head = jnp.arange(self.architecture.heads)[:, None, None]
        centre, slope = jnp.where(head % 2, 1, -1), 1.5 / 6.0 ** (head // 2)
        return -slope * jnp.abs(distances - centre)

    def norm(self, side: Side) -> nn.Module:
        return self.encoder_norm if side == "encoder" else self.decoder_norm

    def encode(
        self, x: Float[Array, "batch source width"], mask: Bool[Array, "batch source"]
    ) -> Float[Array, "batch source width"]:
        positions = jnp.arange(x.shape[1])
        distances = positions - positions[:, None]
        bias = mask_bias(mask)[:, None, None] + self.position_bias("encoder", distances)
        x = self.drop(self.enter("encoder", x, positions))
        for block in traced_once(self.encoder):
            x, _ = block(x, bias)
        return self.leave("encoder", x)

    def decode(
        self,
        x: Float[Array, "batch target width"],
        memory: Float[Array, "batch source width"],
        mask: Bool[Array, "batch source"],
        features: CopyFeatures,
    ) -> Float[Array, "batch target width"]:
        positions = jnp.arange(x.shape[1])
        distances = positions - positions[:, None]
        bias = mask_bias(distances <= 0) + self.position_bias("decoder", distances)
        source_bias = self._source_bias(mask, features)
        x = self.drop(self.enter("decoder", x, positions))
        for block, source in zip(traced_once(self.decoder), self._sources(memory), strict=True):
            x, _ = block(x, bias, (source, source_bias))
        return self.leave("decoder", x)

    def start_decoder(
        self,
        memory: Float[Array, "batch source width"],
        mask: Bool[Array, "batch source"],
        beam: int,
        steps: int,
    ) -> DecoderState:
        sources = [Cache.of(source, self.dtype) for source in self._sources(memory)]
        empty = sources[0].emptied(steps * beam)
        ancestors = jnp.zeros((len(memory), beam, empty.starts.stop), bool)
        return DecoderState([empty] * len(sources), ancestors, sources, mask)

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
        distances = slots[None] // beam - position
        bias = mask_bias(ancestors)[:, None] + self.position_bias("decoder", distances)
        x = self.enter("decoder", x, position[None])
        return self._cached(state._replace(ancestors=ancestors), x, bias, first, features)

    def verify(
        self,
        state: SearchState,
        tokens: Int[Array, "batch draft"],
        before: Cursor,
        positions: Int[Array, " draft"],
    ) -> tuple[Float[Array, "batch draft vocabulary"], SearchState]:
        """Like `step` for one beam, but for several tokens in a row. A later call may go back to
        an earlier position, and then overwrites what followed it."""
        features = self._features(before, matches(state.source, tokens), positions)
        distances = jnp.arange(state.decoder.ancestors.shape[-1]) - positions[:, None]
        bias = mask_bias(distances <= 0) + self.position_bias("decoder", distances)
        x = self.enter("decoder", self.embed_written(tokens, positions) + state.steering, positions)
        x, decoder = self._cached(state.decoder, x, bias, positions[0], features)
        prediction = self.predict(self._decoded(x, state.source, state.copy_keys, features))
        return prediction.mixed_logits(), state._replace(decoder=decoder)

    def _cached(
        self, state: DecoderState, x: Array, bias: Array, first: Array, features: CopyFeatures
    ) -> tuple[Array, DecoderState]:
        """The decoder's blocks, writing their keys to the slots from `first` on."""
        source_bias, caches = self._source_bias(state.mask, features), []
        blocks = traced_once(self.decoder)
        for block, source, cache in zip(blocks, state.sources, state.caches, strict=True):
            x, cache = block(x, bias, (source, source_bias), (cache, first))
            caches.append(cache)
        return self.leave("decoder", x), state._replace(caches=caches)

    def _sources(self, memory: Float[Array, "batch source width"]) -> list[KeyValues]:
        return [block.cross_attention.key_values(memory) for block in self.decoder]

    def _source_bias(
        self, mask: Bool[Array, "batch source"], features: CopyFeatures
    ) -> Float[Array, "batch #head #query source"]:
        """Draws the heads to the cursor, from firmly to hardly."""
        bias = mask_bias(mask)[:, None, None]
        if (prior := copy_prior(features)) is None:
            return bias
        firmness = jnp.linspace(1.0, 0.25, self.architecture.heads)[:, None, None]
        return bias + firmness * prior[:, None]
