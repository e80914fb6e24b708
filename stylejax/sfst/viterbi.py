"""Viterbi search with beam and threshold pruning, over many sentences at once.

Sentences follow each other along parallel lanes, and the beam restarts after each END (word 0).
So there is almost no padding, and one compiled shape serves every length and batch size.
"""

import os
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Int, UInt32

from stylejax.sfst.arcs import ArcTable, arcs_above_root, arcs_at_root, scramble

_LANES, _STEPS = int(os.environ.get("LANES", 64)), 32


class Shape(NamedTuple):
    """What the search is compiled for."""

    beam: int
    alternatives: bool = False  # keep paths apart by their output, for n-best lists
    sample: bool = False


class _Beam(NamedTuple):
    state: Int[Array, "beam lanes"]
    cost: Float[Array, "beam lanes"]
    written: UInt32[Array, "beam lanes"]  # a hash of the path's symbols


def best_paths(
    table: ArcTable,
    words: Int[np.ndarray, " tokens"],
    shape: Shape,
    threshold: float,
    temperature: float = 0.0,
    noise: UInt32[np.ndarray, " tokens"] | None = None,
) -> Int[np.ndarray, "paths tokens"]:
    """The arc that reads each token: one path, or with `alternatives` one for each beam entry.

    A sentence with fewer paths has -1 in the remaining ones.
    """
    ends = np.flatnonzero(words == 0)
    lengths = np.diff(ends, prepend=-1)
    step, lane = _lay_out(lengths)
    grids = np.zeros((2, -(-(step.max() + 1) // _STEPS) * _STEPS, _LANES), np.int32)
    grids[0, step, lane] = words
    if noise is not None:
        grids[1, step, lane] = noise.view(np.int32)

    beam, chunks = _start(np.asarray(table.initial), shape.beam), []
    for chunk in np.split(grids, grids.shape[1] // _STEPS, axis=1):
        beam, pointers = _advance(table, beam, chunk, threshold, temperature, shape)
        chunks.append(pointers)
    parents, arcs = (np.concatenate(column) for column in zip(*chunks, strict=True))

    paths = np.empty((shape.beam if shape.alternatives else 1, len(words)), np.int32)
    by_length = np.argsort(-lengths, kind="stable")
    slot = np.repeat(np.arange(len(paths))[:, None], len(ends), axis=1)
    for back, active in enumerate(len(ends) - np.cumsum(np.bincount(lengths))[:-1]):
        token = ends[by_length[:active]] - back
        at = (step[token] * shape.beam + slot[:, :active]) * _LANES + lane[token]
        paths[:, token], slot = arcs.ravel()[at], parents.ravel()[at]
    return np.where(np.repeat(paths[:, ends] < 0, lengths, axis=1), -1, paths)


def _lay_out(lengths: Int[np.ndarray, " sentences"]) -> tuple[np.ndarray, np.ndarray]:
    """The step and lane of each token, with lanes about equally full."""
    starts = np.cumsum(lengths) - lengths
    lane = starts * _LANES // lengths.sum()
    lane_start = starts[np.searchsorted(lane, lane)]
    return np.arange(lengths.sum()) - np.repeat(lane_start, lengths), np.repeat(lane, lengths)


def _start(initial: Int[Array | np.ndarray, ""], size: int) -> _Beam:
    zeros = np.zeros((size, _LANES), np.int32)
    cost = np.where(np.arange(size)[:, None] == zeros, 0, np.inf).astype(np.float32)
    return _Beam(initial + zeros, cost, zeros.astype(np.uint32))


@partial(jax.jit, static_argnames="shape")
def _advance(
    table: ArcTable,
    beam: _Beam,
    chunk: Int[Array, "2 steps lanes"],
    threshold: float,
    temperature: float,
    shape: Shape,
) -> tuple[_Beam, tuple[Int[Array, "steps beam lanes"], Int[Array, "steps beam lanes"]]]:
    """Reads a chunk of (word, noise). Returns each survivor's parent and arc at each step."""

    def step(beam: _Beam, inputs: tuple[Array, Array]) -> tuple[_Beam, tuple[Array, Array]]:
        word, noise = inputs
        parent, arc, cost = _expand(table, beam, word, shape)
        if shape.sample:
            cost -= temperature * _gumbel(scramble(noise, table.symbol[arc]))
        identity = table.next_state[arc]
        if shape.alternatives:
            written = scramble(_pick(beam.written, parent), table.symbol[arc])
            identity = scramble(written, identity)
        chosen, cost = _prune(cost, identity, table.closes[arc], shape.beam)
        cost = jnp.where(cost <= cost[0] + threshold, cost, jnp.inf)
        arc = _pick(arc, chosen)
        written = _pick(written, chosen) if shape.alternatives else beam.written
        survivors = _Beam(table.next_state[arc], cost, written)
        restarted = jax.tree.map(
            partial(jnp.where, word == 0), _start(table.initial, shape.beam), survivors
        )
        return restarted, (_pick(parent, chosen), jnp.where(cost < jnp.inf, arc, -1))

    return lax.scan(step, beam, (chunk[0], chunk[1]))


def _expand(
    table: ArcTable, beam: _Beam, word: Int[Array, " lanes"], shape: Shape
) -> tuple[
    Int[Array, "candidates lanes"], Int[Array, "candidates lanes"], Float[Array, "candidates lanes"]
]:
    """The parent, arc and total cost of each way to read the word."""
    everyone = lax.broadcasted_iota(np.int32, beam.state.shape, 0)
    # Of the hypotheses that back off all the way, only the best can be on the best path.
    at_root = (
        everyone if shape.alternatives else _argmin(beam.cost + table.root_cost[beam.state])[1]
    )
    width = max(2, shape.beam // 2)
    if shape.alternatives:
        width = min(width, 4)
    width = int(os.environ.get("WIDTH", width))
    above = arcs_above_root(table, beam.state, word, width)
    root = arcs_at_root(table, _pick(beam.state, at_root), word, 2 * width)
    columns = []
    for parents, arcs in ((everyone, above), (at_root, root)):
        spread = partial(jnp.repeat, repeats=len(arcs.index) // len(parents), axis=0)
        columns.append((spread(parents), arcs.index, spread(_pick(beam.cost, parents)) + arcs.cost))
    parent, arc, cost = map(jnp.concatenate, zip(*columns, strict=True))
    return parent, arc, cost


def _prune(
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
        return jnp.where(identity == _pick(identity, index), jnp.inf, left), (index[0], best[0])

    left, first = take(cost, jnp.where(closes, cost, jnp.inf))
    _, rest = lax.scan(lambda left, _: take(left, left), left, length=size - 1)
    return jnp.vstack([first[0], rest[0]]), jnp.vstack([first[1], rest[1]])


def _argmin(cost: Float[Array, "n lanes"]) -> tuple[Float[Array, "1 lanes"], Int[Array, "1 lanes"]]:
    """The minimum and its place, by two plain reductions, which XLA vectorises on a CPU."""
    best = cost.min(axis=0, keepdims=True)
    rows = lax.broadcasted_iota(np.int32, cost.shape, 0)
    return best, jnp.where(cost == best, rows, len(cost) - 1).min(axis=0, keepdims=True)


def _pick(values: Array, rows: Int[Array, "n lanes"]) -> Array:
    return jnp.take_along_axis(values, rows, axis=0, mode="promise_in_bounds")


def _gumbel(bits: UInt32[Array, "*shape"]) -> Float[Array, "*shape"]:
    uniform = ((bits >> 9).astype(np.float32) + 0.5) / 2**23
    return -jnp.log(-jnp.log(uniform))
