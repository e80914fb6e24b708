"""One step of Viterbi, for the text search and the speech search: read a word, keep the best."""

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from stylejax.sfst.arcs import Arcs, ArcTable, arcs_above_root, arcs_at_root

_LEAST_WIDTH = 4  # arcs tried at each back-off level; wide beams try more


def expand(
    table: ArcTable,
    state: Int[Array, "beam lanes"],
    cost: Float[Array, "beam lanes"],
    word: Int[Array, " lanes"],
    alternatives: bool = False,
) -> tuple[Int[Array, "candidates lanes"], Arcs]:
    """The parent and arc of each way to read the word."""
    everyone = lax.broadcasted_iota(np.int32, state.shape, 0)
    width = _LEAST_WIDTH if alternatives else max(_LEAST_WIDTH, len(state) // 4)
    # Of the hypotheses that back off all the way, only the best can be on the best path.
    _, best = _argmin(cost + table.root_cost[state])
    at_root = everyone if alternatives else best
    above = arcs_above_root(table, state, word, width)
    root = arcs_at_root(table, pick(state, at_root), word, 2 * width)
    parents = [
        rows.repeat(len(arcs.arc) // len(rows), axis=0)
        for rows, arcs in ((everyone, above), (at_root, root))
    ]
    return jnp.vstack(parents), Arcs(*map(jnp.vstack, zip(above, root, strict=True)))


def prune(
    cost: Float[Array, "candidates lanes"],
    identity: Int[Array, "candidates lanes"],
    closes: Bool[Array, "candidates lanes"],
    size: int,
) -> tuple[Int[Array, "beam lanes"], Float[Array, "beam lanes"]]:
    """The cheapest candidates with distinct identities, and their costs.

    The first has finished its segment, so that whatever word comes next, one path goes on.
    """

    def take(left: Array, eligible: Array) -> tuple[Array, tuple[Array, Array]]:
        best, index = _argmin(eligible)
        return jnp.where(identity == pick(identity, index), jnp.inf, left), (index[0], best[0])

    left, first = take(cost, jnp.where(closes, cost, jnp.inf))
    _, rest = lax.scan(lambda left, _: take(left, left), left, length=size - 1)
    return jnp.vstack([first[0], rest[0]]), jnp.vstack([first[1], rest[1]])


def _argmin(cost: Float[Array, "n lanes"]) -> tuple[Float[Array, "1 lanes"], Int[Array, "1 lanes"]]:
    """The minimum and its place, by two plain reductions, which XLA vectorises on a CPU."""
    best = cost.min(axis=0, keepdims=True)
    rows = lax.broadcasted_iota(np.int32, cost.shape, 0)
    return best, jnp.where(cost == best, rows, len(cost) - 1).min(axis=0, keepdims=True)


def pick(values: Array, rows: Int[Array, "n lanes"]) -> Array:
    return jnp.take_along_axis(values, rows, axis=0, mode="promise_in_bounds")
