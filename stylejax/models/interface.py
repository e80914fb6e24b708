"""What training and search know of a model, whatever its family."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float, Int

from stylejax.data.symbols import BOS, EOS, PAD
from stylejax.models import cursor
from stylejax.models.copy import CopyHead, Pointer
from stylejax.models.cursor import CopyFeatures, Cursor
from stylejax.models.layers import TiedEmbedding

Params = Any  # a tree of arrays


@dataclass(frozen=True, kw_only=True)
class Architecture:
    family: str
    vocabulary_size: int
    width: int
    heads: int
    hidden: int
    encoder_layers: int
    decoder_layers: int
    state: int = 0
    copy_head: bool = False
    copy_prior: bool = False
    local_attention: bool = False


class Prediction(NamedTuple):
    logits: Float[Array, "batch query vocabulary"]
    pointer: Pointer | None

    def mixed_logits(self) -> Float[Array, "batch query vocabulary"]:
        return self.logits if self.pointer is None else self.pointer.mix(self.logits)


class Decoded(NamedTuple):
    """What the output layer makes a `Prediction` of."""

    hidden: Float[Array, "batch query width"]
    pointer: Pointer | None


class SearchState(NamedTuple):
    source: Int[Array, "batch source"]
    steering: Float[Array, "batch 1 width"]
    copy_keys: Float[Array, "batch source depth"] | None
    cursor: Cursor
    decoder: Any


class Seq2Seq(nn.Module):
    """Tied embeddings and the copy head, around the encoder and decoder of a subclass.

    Training calls the model, and search calls `start`, `step` and `predict`. A family fills in the
    four methods below them, and may change the three after those.
    """

    architecture: Architecture
    dropout: float = 0.0
    inner_dropout: float = 0.0
    dtype: str = "float32"

    def setup(self) -> None:
        shape = self.architecture
        self.embedding = self.token_table()
        self.copy_head = CopyHead(shape.width, self.dtype) if shape.copy_head else None

    def __call__(
        self, source: Int[Array, "batch source"], target: Int[Array, "batch target"]
    ) -> Prediction:
        """Teacher forcing: predicts each target token from those before it."""
        written = cursor.shifted(target, fill=BOS)
        match = cursor.matches(source, written)
        features = self._features(cursor.cursors_before(match), match, jnp.arange(target.shape[1]))
        steering = self._steering(source)
        memory = self.encode(self.embedding(source) + steering, source != PAD)
        embedded = self.embed_written(written, jnp.arange(target.shape[1])) + steering
        x = self.decode(embedded, memory, source != PAD, features)
        return self.predict(self._decoded(x, source, self._copy_keys(memory), features))

    def start(self, source: Int[Array, "batch source"], beam: int, steps: int) -> SearchState:
        steering = self._steering(source)
        memory = self.encode(self.embedding(source) + steering, source != PAD)
        return SearchState(
            source=source,
            steering=steering,
            copy_keys=self._copy_keys(memory),
            cursor=jnp.zeros((len(source), beam, source.shape[1])),
            decoder=self.start_decoder(memory, source != PAD, beam, steps),
        )

    def step(
        self,
        state: SearchState,
        tokens: Int[Array, "batch beam"],
        parents: Int[Array, "batch beam"],
        position: Int[Array, ""],
    ) -> tuple[Decoded, SearchState]:
        """Beam k is now beam `parents[k]` followed by `tokens[k]`."""
        before, match = follow(state.cursor, parents), cursor.matches(state.source, tokens)
        features = self._features(before, match, position[None])
        embedded = self.embed_written(tokens, position) + state.steering
        x, decoder = self.step_decoder(state.decoder, embedded, parents, position, features)
        decoded = self._decoded(x, state.source, state.copy_keys, features)
        return decoded, state._replace(cursor=cursor.advanced(before, match), decoder=decoder)

    def predict(self, decoded: Decoded) -> Prediction:
        return Prediction(self.logits(decoded.hidden), decoded.pointer)

    def encode(
        self, x: Float[Array, "batch source width"], mask: Bool[Array, "batch source"]
    ) -> Float[Array, "batch source width"]:
        raise NotImplementedError

    def decode(
        self,
        x: Float[Array, "batch target width"],
        memory: Float[Array, "batch source width"],
        mask: Bool[Array, "batch source"],
        features: CopyFeatures,
    ) -> Float[Array, "batch target width"]:
        raise NotImplementedError

    def start_decoder(
        self,
        memory: Float[Array, "batch source width"],
        mask: Bool[Array, "batch source"],
        beam: int,
        steps: int,
    ) -> Any:
        raise NotImplementedError

    def step_decoder(
        self,
        state: Any,
        x: Float[Array, "batch beam width"],
        parents: Int[Array, "batch beam"],
        position: Int[Array, ""],
        features: CopyFeatures,
    ) -> tuple[Float[Array, "batch beam width"], Any]:
        raise NotImplementedError

    def token_table(self) -> TiedEmbedding:
        return TiedEmbedding(self.architecture.vocabulary_size, self.architecture.width, self.dtype)

    def embed_written(
        self, tokens: Int[Array, "batch query"], positions: Int[Array, " #query"]
    ) -> Float[Array, "batch query width"]:
        return self.embedding(tokens)

    def logits(
        self, x: Float[Array, "batch query width"]
    ) -> Float[Array, "batch query vocabulary"]:
        return self.embedding.logits(x)

    def _steering(self, source: Int[Array, "batch source"]) -> Float[Array, "batch 1 width"]:
        """The summed embeddings of the tags, which are what follows EOS."""
        is_tag = (jnp.cumsum(cursor.shifted(source) == EOS, axis=1) > 0) & (source != PAD)
        return jnp.sum(self.embedding(source) * is_tag[..., None], axis=1, keepdims=True)

    def _features(self, before: Cursor, match: Cursor, positions: Array) -> CopyFeatures:
        if not self.architecture.copy_prior:
            return ()
        return cursor.copy_features(before, match, positions)

    def _copy_keys(self, memory: Array) -> Array | None:
        return None if self.copy_head is None else self.copy_head.key(memory)

    def _decoded(
        self, x: Array, source: Array, copy_keys: Array | None, features: CopyFeatures
    ) -> Decoded:
        if self.copy_head is None or copy_keys is None:
            return Decoded(x, None)
        return Decoded(x, self.copy_head(x, source, copy_keys, features))


def follow(x: Array, parents: Int[Array, "batch beam"]) -> Array:
    """Gives each beam its parent's part of a `[batch, beam, ...]` array."""
    return jax.vmap(lambda beams, chosen: beams[chosen])(x, parents)


def initial_params(model: Seq2Seq, key: Array) -> Params:
    tokens = jnp.zeros((1, 1), jnp.int32)
    return model.init(key, tokens, tokens)
