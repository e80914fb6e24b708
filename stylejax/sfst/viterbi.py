"""Viterbi search with beam and threshold pruning, over many sentences at once.

Sentences follow each other along parallel lanes, and the beam restarts after each END (word 0).
So there is almost no padding, and one compiled shape serves every length and batch size.
"""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int, UInt32

from stylejax.sfst.arcs import ArcTable, scramble
from stylejax.sfst.step import expand, pick, prune

_LANES, _STEPS = 64, 32


class Shape(NamedTuple):
    """What the search is compiled for."""

    beam: int
    alternatives: bool = False  # keep paths apart by their output, for n-best lists
    sample: bool = False


class _Beam(NamedTuple):
    state: Int[Array, "beam lanes"]
    cost: Float[Array, "beam lanes"]
    written: UInt32[Array, "beam lanes"]  # a hash of the path's symbols


class _Pointers(NamedTuple):
    """How each survivor of each step was reached."""

    parent: Int[Array, "*steps beam lanes"]
    symbol: Int[Array, "*steps beam lanes"]
    cost: Float[Array, "*steps beam lanes"]


def best_paths(
    table: ArcTable,
    words: Int[np.ndarray, " tokens"],
    shape: Shape,
    threshold: float,
    temperature: float = 0.0,
    noise: UInt32[np.ndarray, " tokens"] | None = None,
) -> tuple[Int[np.ndarray, "paths tokens"], Float[np.ndarray, "paths sentences"]]:
    """The symbols and costs of one path, or with `alternatives` of one for each beam entry.

    Where a sentence has fewer paths, the cost is infinite. Costs do not include sampling noise.
    """
    ends = np.flatnonzero(words == 0)
    lengths = np.diff(ends, prepend=-1)
    step, lane = _lay_out(lengths)
    grids = np.zeros((2, -(-(step.max() + 1) // _STEPS) * _STEPS, _LANES), np.int32)
    grids[0, step, lane] = words
    if noise is not None:
        grids[1, step, lane] = noise.view(np.int32)

    beam, chunks = _start(table.initial, shape.beam), []
    for chunk in np.split(grids, grids.shape[1] // _STEPS, axis=1):
        beam, pointers = _advance(table, beam, chunk, threshold, temperature, shape)
        chunks.append(pointers)
    parents, symbols, costs = (np.concatenate(rows).ravel() for rows in zip(*chunks, strict=True))

    # Back from every END at once; with the longest first, the unfinished ones are a prefix.
    entries = np.empty((shape.beam if shape.alternatives else 1, len(words)), np.int64)
    first_entry = step * shape.beam * _LANES + lane
    last_tokens = ends[np.argsort(-lengths, kind="stable")]
    slot = np.repeat(np.arange(len(entries))[:, None], len(ends), axis=1)
    for back, active in enumerate(len(ends) - np.cumsum(np.bincount(lengths))[:-1]):
        token = last_tokens[:active] - back
        entries[:, token] = first_entry[token] + slot[:, :active] * _LANES
        slot = parents[entries[:, token]]
    return symbols[entries], np.add.reduceat(costs[entries], ends - lengths + 1, 1, np.float64)


def _lay_out(lengths: Int[np.ndarray, " sentences"]) -> tuple[np.ndarray, np.ndarray]:
    """The step and lane of each token, with lanes about equally full."""
    starts = np.cumsum(lengths) - lengths
    lane = starts * _LANES // lengths.sum()
    lane_start = starts[np.searchsorted(lane, lane)]
    return np.arange(lengths.sum()) - np.repeat(lane_start, lengths), np.repeat(lane, lengths)


def _start(initial: Int[Array, ""], size: int) -> _Beam:
    zeros = np.zeros((size, _LANES), np.int32)
    cost = np.where(np.arange(size)[:, None] == zeros, 0, np.inf).astype(np.float32)
    return _Beam(initial + zeros, *jax.device_put((cost, zeros.astype(np.uint32))))


@partial(jax.jit, static_argnames="shape")
def _advance(
    table: ArcTable,
    beam: _Beam,
    chunk: Int[Array, "2 steps lanes"],
    threshold: float,
    temperature: float,
    shape: Shape,
) -> tuple[_Beam, _Pointers]:
    """Reads a chunk of (word, noise)."""

    def step(beam: _Beam, inputs: Int[Array, "2 lanes"]) -> tuple[_Beam, _Pointers]:
        word, noise = inputs
        parent, arcs = expand(table, beam.state, beam.cost, word, shape.alternatives)
        cost, identity = pick(beam.cost, parent) + arcs.cost, table.next_state[arcs.arc]
        if shape.sample:
            cost -= temperature * _gumbel(scramble(noise, table.symbol[arcs.arc]))
        if shape.alternatives:
            identity = scramble(pick(beam.written, parent), table.symbol[arcs.arc])
            identity = scramble(identity, table.next_state[arcs.arc])
        chosen, cost = prune(cost, identity, table.closes[arcs.arc], shape.beam)
        cost = jnp.where(cost <= cost[0] + threshold, cost, jnp.inf)
        parent, arc, arc_cost = (pick(column, chosen) for column in (parent, *arcs))
        written = scramble(pick(beam.written, parent), table.symbol[arc])
        survivors = _Beam(table.next_state[arc], cost, written)
        start = _start(table.initial, shape.beam)
        pointers = _Pointers(parent, table.symbol[arc], jnp.where(cost < jnp.inf, arc_cost, cost))
        return jax.tree.map(partial(jnp.where, word == 0), start, survivors), pointers

    return lax.scan(step, beam, chunk.swapaxes(0, 1))


def _gumbel(bits: UInt32[Array, "*shape"]) -> Float[Array, "*shape"]:
    uniform = ((bits >> 9).astype(np.float32) + 0.5) / 2**23
    return -jnp.log(-jnp.log(uniform))
