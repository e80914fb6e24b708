"""BART, Marian and T5: the Transformer with other blocks, positions and ends."""

import math
from dataclasses import dataclass

import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float, Int

from stylejax.models.attention import BlockDesign
from stylejax.models.interface import Architecture
from stylejax.models.layers import Embedding, TiedEmbedding, sinusoids
from stylejax.models.transformer import Side, Transformer


@dataclass(frozen=True, kw_only=True)
class PretrainedArchitecture(Architecture):
    design: BlockDesign
    start: int = 0  # the token that the decoder reads first
    scale: float = 1.0  # of BART's and Marian's embeddings, and of T5's last hidden state
    positions: int = 0  # how many BART has learned, or the farthest that T5 tells apart
    buckets: int = 0  # of T5's distances
    tied: bool = True  # whether T5's output layer is its embedding table


class Pretrained(Transformer):
    architecture: PretrainedArchitecture

    def design(self) -> BlockDesign:
        return self.architecture.design

    def embed_written(
        self, tokens: Int[Array, "batch query"], positions: Int[Array, " #query"]
    ) -> Float[Array, "batch query width"]:
        return self.embedding(jnp.where(positions == 0, self.architecture.start, tokens))


class Marian(Pretrained):
    def enter(self, side: Side, x: Array, positions: Int[Array, " #query"]) -> Array:
        return x * self.architecture.scale + sinusoids(positions, x.shape[-1])

    def leave(self, side: Side, x: Array) -> Array:
        return x  # post-norm blocks end in a norm of their own


class Bart(Marian):
    def setup(self) -> None:
        super().setup()
        shape = self.architecture
        self.encoder_positions, self.decoder_positions = (
            Embedding(shape.positions + 2, shape.width) for _ in range(2)
        )

    def enter(self, side: Side, x: Array, positions: Int[Array, " #query"]) -> Array:
        learned = self.encoder_positions if side == "encoder" else self.decoder_positions
        return self.norm(side)(x * self.architecture.scale + learned(positions + 2))


class T5(Pretrained):
    def setup(self) -> None:
        super().setup()
        shape = self.architecture
        self.encoder_distances, self.decoder_distances = (
            Embedding(shape.buckets, shape.heads) for _ in range(2)
        )
        self.head = None if shape.tied else self.token_table()

    def token_table(self) -> TiedEmbedding:
        shape = self.architecture
        return TiedEmbedding(shape.vocabulary_size, shape.width, self.dtype, use_bias=False)

    def enter(self, side: Side, x: Array, positions: Int[Array, " #query"]) -> Array:
        return x

    def leave(self, side: Side, x: Array) -> Array:
        return self.drop(self.norm(side)(x))

    def logits(self, x: Array) -> Float[Array, "batch query vocabulary"]:
        return (self.head or self.embedding).logits(x * self.architecture.scale)

    def position_bias(
        self, side: Side, distances: Int[Array, "query key"]
    ) -> Float[Array, "head query key"]:
        count, farthest = self.architecture.buckets, self.architecture.positions
        if side == "decoder":
            bias = self.decoder_distances(distance_bucket(-distances, count, farthest))
        else:
            bucket = distance_bucket(jnp.abs(distances), count // 2, farthest)
            bias = self.encoder_distances(bucket + count // 2 * (distances > 0))
        return jnp.moveaxis(bias, -1, 0)


def distance_bucket(
    distances: Int[Array, "*shape"], count: int, farthest: int
) -> Int[Array, "*shape"]:
    """Half of the buckets hold one distance each, and the rest widen logarithmically."""
    exact, each = count // 2, np.arange(farthest + 1)
    # A table, as a compiled logarithm may round to the other side of a bucket's edge.
    growth = np.log(np.maximum(each, 1) / exact) / math.log(farthest / exact)
    wide = np.minimum(exact + (growth * (count - exact) + 1e-9).astype(int), count - 1)
    return jnp.asarray(np.where(each < exact, each, wide))[jnp.clip(distances, 0, farthest)]
