"""The best continuations over all beams, without sorting the vocabulary."""

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float, Int

CHUNK = 128


def top_k(
    x: Float[Array, "batch n"], k: int
) -> tuple[Float[Array, "batch k"], Int[Array, "batch k"]]:
    """Without the barrier, XLA may merge a later slice into the selection, and then sorts."""
    values, places = jax.lax.top_k(x, k)
    # One barrier for both crashes the compiler under `shard_map`.
    return jax.lax.optimization_barrier(values), jax.lax.optimization_barrier(places)


def best_continuations(
    logits: Float[Array, "batch beam vocabulary"], offsets: Float[Array, "batch beam"], k: int
) -> tuple[Float[Array, "batch k"], Int[Array, "batch k"], Int[Array, "batch k"]]:
    """The k highest of `logits + offsets`: their values, beams and tokens.

    They lie in the k chunks with the highest maxima, so two small selections are exact.
    """
    batch, beam, size = logits.shape
    padded = jnp.pad(logits, ((0, 0), (0, 0), (0, -size % CHUNK)), constant_values=-jnp.inf)
    per_beam = padded.shape[-1] // CHUNK
    # Without the barrier, XLA would pad once for each of the two uses.
    chunks = jax.lax.optimization_barrier(padded.reshape(batch, beam * per_beam, CHUNK))
    chunk_offsets = jnp.repeat(offsets, per_beam, axis=1)
    _, kept = top_k(chunks.max(axis=-1) + chunk_offsets, min(k, beam * per_beam))

    rows = jnp.arange(batch)[:, None]
    candidates = chunks[rows, kept] + chunk_offsets[rows, kept, None]
    values, places = top_k(candidates.reshape(batch, -1), k)
    beams, chunk = jnp.divmod(kept[rows, places // CHUNK], per_beam)
    return values, beams, jnp.minimum(chunk * CHUNK + places % CHUNK, size - 1)
