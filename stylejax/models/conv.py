"""The convolutional encoder-decoder: gated linear units, and attention in every decoder layer."""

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

KERNEL = 3
POSITIONS = 256  # later ones share the last embedding


class DecoderState(NamedTuple):
    recent: list[Float[Array, "batch beam kernel*width"]]  # each layer's last window
    memory: Float[Array, "batch source width"]
    mask: Bool[Array, "batch source"]


def windows(x: Float[Array, "batch time width"], left: int) -> Float[Array, "batch time window"]:
    """Each position beside its neighbours, so that a convolution is one matrix product."""
    padded = jnp.pad(x, ((0, 0), (left, KERNEL - 1 - left), (0, 0)))
    return jnp.concatenate([padded[:, n : n + x.shape[1]] for n in range(KERNEL)], axis=-1)


class Entry(nn.Module):
    """Adds learned positions to embeddings, and projects them."""

    dropout: float
    dtype: str

    @nn.compact
    def __call__(self, x: Float[Array, "*lead width"], positions: Array) -> Array:
        width = x.shape[-1]
        table = self.param(
            "positions", nn.initializers.normal(0.1 * width**-0.5), (POSITIONS, width)
        )
        x = Dropout(self.dropout)(x + table[jnp.minimum(positions, POSITIONS - 1)])
        return Dense(width, self.dtype, FAN_IN_INIT)(x)


class Convolutional(Seq2Seq):
    def setup(self) -> None:
        super().setup()
        shape = self.architecture
        self.source_entry, self.target_entry = (Entry(self.dropout, self.dtype) for _ in range(2))
        self.encoder, self.decoder = (
            [Dense(2 * shape.width, self.dtype, FAN_IN_INIT) for _ in range(layers)]
            for layers in (shape.encoder_layers, shape.decoder_layers)
        )
        self.encoder_norm, self.decoder_norm = layer_norm(), layer_norm()
        self.drop = Dropout(self.dropout)

    def encode(
        self, x: Float[Array, "batch source width"], mask: Bool[Array, "batch source"]
    ) -> Float[Array, "batch source width"]:
        x = self.source_entry(x, jnp.arange(x.shape[1]))
        for convolve in self.encoder:
            x += nn.glu(convolve(whole(windows(self.drop(x) * mask[..., None], KERNEL // 2))))
        return self.encoder_norm(x)

    def decode(
        self,
        x: Float[Array, "batch target width"],
        memory: Float[Array, "batch source width"],
        mask: Bool[Array, "batch source"],
        features: CopyFeatures,
    ) -> Float[Array, "batch target width"]:
        x = self.target_entry(x, jnp.arange(x.shape[1]))
        for convolve in self.decoder:
            gated = nn.glu(convolve(whole(windows(self.drop(x), KERNEL - 1))))
            x += gated + self._attend(gated, memory, mask, features)
        return self.decoder_norm(x)

    def start_decoder(
        self,
        memory: Float[Array, "batch source width"],
        mask: Bool[Array, "batch source"],
        beam: int,
        steps: int,
    ) -> DecoderState:
        empty = jnp.zeros((len(memory), beam, KERNEL * memory.shape[-1]))
        return DecoderState([empty for _ in self.decoder], memory, mask)

    def step_decoder(
        self,
        state: DecoderState,
        x: Float[Array, "batch beam width"],
        parents: Int[Array, "batch beam"],
        position: Int[Array, ""],
        features: CopyFeatures,
    ) -> tuple[Float[Array, "batch beam width"], DecoderState]:
        x, recent = self.target_entry(x, position), []
        for convolve, window in zip(self.decoder, state.recent, strict=True):
            recent.append(jnp.concatenate([follow(window, parents)[..., x.shape[-1] :], x], -1))
            gated = nn.glu(convolve(recent[-1]))
            x += gated + self._attend(gated, state.memory, state.mask, features)
        return self.decoder_norm(x), state._replace(recent=recent)

    def _attend(
        self,
        x: Float[Array, "batch query width"],
        memory: Float[Array, "batch source width"],
        mask: Bool[Array, "batch source"],
        features: CopyFeatures,
    ) -> Float[Array, "batch query width"]:
        scores = product("bqd,bsd->bqs", x, memory, self.dtype) * x.shape[-1] ** -0.5
        scores += mask_bias(mask)[:, None]
        if (prior := copy_prior(features)) is not None:
            scores += prior
        return product("bqs,bsd->bqd", jax.nn.softmax(scores), memory, self.dtype)
