"""Where in the source a rewrite has got to, judged by the tokens written so far.

A rewrite mostly copies its source from left to right. Telling the model where copying would go on
(the copy prior) lets it copy from its first updates and spend its capacity on the edits.
"""

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float, Int

from stylejax.data.symbols import BOS, PAD

DECAY = 0.6
# Starting weights of the features, in the order that `copy_features` gives them.
PRIOR_WEIGHTS = (2.0, 3.0, 1.0, 0.5, 0.2, 0.5, 1.5)

Cursor = Float[Array, "batch query source"]
CopyFeatures = tuple[Cursor, ...]


def shifted(x: Array, places: int = 1, fill: int = 0) -> Array:
    """Moves the last axis to the right."""
    padding = [(0, 0)] * (x.ndim - 1) + [(places, 0)]
    return jnp.pad(x, padding, constant_values=fill)[..., : x.shape[-1]]


def matches(source: Int[Array, "batch source"], written: Int[Array, "batch query"]) -> Cursor:
    """m[t, j] = 1 where the token just written is the one before source position j."""
    follows = written[:, :, None] == shifted(source, fill=BOS)[:, None]
    return (follows & (source != PAD)[:, None]).astype(jnp.float32)


def advanced(cursor: Cursor, match: Cursor) -> Cursor:
    """c[t, j] = 0.6 c[t-1, j-1] + m[t, j]: high after a long run of matches up to j."""
    return DECAY * shifted(cursor) + match


def next_copied(source: Int[Array, "batch source"], cursor: Cursor) -> Int[Array, "batch query"]:
    return jnp.take_along_axis(source, cursor.argmax(axis=-1), axis=1)


def cursors_before(match: Cursor, start: Float[Array, "batch source"] | float = 0.0) -> Cursor:
    """c[t-1] for every position t of a whole target."""
    by_position = match.swapaxes(0, 1)
    start = jnp.full_like(by_position[0], start)
    _, cursors = jax.lax.scan(lambda c, m: (advanced(c, m), c), start, by_position)
    return cursors.swapaxes(0, 1)


def copy_features(before: Cursor, match: Cursor, positions: Int[Array, " #query"]) -> CopyFeatures:
    cursor = advanced(before, match)
    after_deletions = (shifted(cursor, places) for places in (1, 2, 3))
    nearness = -jnp.abs(jnp.arange(match.shape[-1]) - positions[:, None]) / 10
    return (match, cursor, *after_deletions, before, jnp.broadcast_to(nearness, match.shape))


def copy_prior(features: CopyFeatures) -> Cursor | None:
    """What is added to the scores of attention to the source, if there are features."""
    if not features:
        return None
    return jnp.asarray(sum(w * feature for w, feature in zip(PRIOR_WEIGHTS, features, strict=True)))
