"""What an output may not do. Beam search and drafted greedy search follow the same rules."""

from dataclasses import dataclass

import jax.numpy as jnp
from jax import Array
from jaxtyping import Float, Int

from stylejax.data.symbols import BOS, EOS, PAD
from stylejax.models.cursor import shifted
from stylejax.search.decoder import Logits


@dataclass(frozen=True)
class Rules:
    """All but the first are settings that hub models bring, with transformers' meaning."""

    banned: tuple[int, ...] = (PAD, BOS)
    opening: int | None = None  # the first token, which costs nothing
    min_length: int = 0  # in tokens, with EOS
    no_repeat_ngram_size: int = 0
    repetition_penalty: float = 1.0
    start: int = PAD  # what the decoder reads first, which that penalty counts as written
    early_stopping: bool = False  # a search ends once it has finished as many outputs as beams

    @property
    def shortest(self) -> int:
        """An output has at least one token of text."""
        return max(self.min_length, 2 + (self.opening is not None))

    def applied(
        self,
        logits: Logits,
        written: Int[Array, "batch beam step"],
        positions: Int[Array, " #beam"],
        zero: Float[Array, "batch beam"] | float = 0.0,
    ) -> Logits:
        """`written` counts up to `positions`. A repeated token moves away from, or to, `zero`."""
        batch, beam, steps = written.shape
        rows = jnp.arange(batch)[:, None, None], jnp.arange(beam)[:, None]
        is_written = jnp.arange(steps) < positions[:, None]
        if self.repetition_penalty != 1:
            at, level = (*rows, jnp.where(is_written, written, self.start)), jnp.asarray(zero)
            seen = logits[at] - level[..., None]
            seen *= jnp.where(seen < 0, self.repetition_penalty, 1 / self.repetition_penalty)
            logits = logits.at[at].set(seen + level[..., None])
        banned = jnp.broadcast_to(jnp.array(self.banned), (batch, beam, len(self.banned)))
        too_short = jnp.where(positions + 1 < self.shortest, EOS, PAD)[:, None]
        banned = jnp.concatenate([banned, jnp.broadcast_to(too_short, (batch, beam, 1))], axis=-1)
        if self.no_repeat_ngram_size:
            repeating = self._repeating(jnp.where(is_written, written, PAD), positions)
            banned = jnp.concatenate([banned, repeating], axis=-1)
        return logits.at[*rows, banned].set(-jnp.inf)

    def _repeating(
        self, written: Int[Array, "batch beam step"], positions: Int[Array, " #beam"]
    ) -> Int[Array, "batch beam step"]:
        """The tokens that have already followed the last few, and PAD in the other places."""
        is_next = jnp.arange(written.shape[-1]) == positions[:, None]
        repeating = written
        for back in range(1, self.no_repeat_ngram_size):
            before = shifted(written, back, fill=-1)
            last = jnp.sum(before * is_next, axis=-1, keepdims=True)
            repeating = jnp.where(before == last, repeating, PAD)
        return repeating
