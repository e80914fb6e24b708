"""The most probable tokens, without sorting the vocabulary."""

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


def best_tokens(
    logits: Float[Array, "batch beam vocabulary"], k: int
) -> tuple[Float[Array, "batch beam k"], Int[Array, "batch beam k"]]:
    """They lie in the k chunks with the highest maxima, so two small selections are exact."""
    *lead, size = logits.shape
    chunk, rows = CHUNK if size > 8192 else CHUNK // 4, logits.reshape(-1, size)
    maxima = _chunk_maxima(rows, chunk)
    _, kept = top_k(maxima, min(k, maxima.shape[1]))

    tokens = (kept[..., None] * chunk + jnp.arange(chunk)).reshape(len(rows), -1)
    values, best = top_k(jnp.take_along_axis(rows, tokens, 1, fill_value=-jnp.inf), min(k, size))
    tokens = jnp.minimum(jnp.take_along_axis(tokens, best, axis=1), size - 1)
    return values.reshape(*lead, -1), tokens.reshape(*lead, -1)


def _chunk_maxima(x: Float[Array, "row n"], chunk: int) -> Float[Array, "row chunk"]:
    if (missing := -x.shape[1] % chunk) and jax.default_backend() == "cpu":  # where padding copies
        window, padding = (1, chunk), ((0, 0), (0, missing))
        return jax.lax.reduce_window(x, -jnp.inf, jax.lax.max, window, window, padding)
    padded = jnp.pad(x, ((0, 0), (0, missing)), constant_values=-jnp.inf)
    return padded.reshape(len(x), -1, chunk).max(axis=-1)
