"""The automaton laid out for search: the arcs that leave a state on a word, back-off included."""

from itertools import count
from typing import NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from stylejax.sfst.smooth import NO_STATE, ROOT, Automaton

Integers = TypeVar("Integers", np.ndarray, Array)


class ArcTable(NamedTuple):
    """Arcs are sorted by (state, word, cost). Those of one state and word form a group."""

    initial: Int[Array, ""]
    cost: Float[Array, " arcs"]
    next_state: Int[Array, " arcs"]
    symbol: Int[Array, " arcs"]
    closes: Bool[Array, " arcs"]  # whether the arc finishes a segment
    groups: Int[Array, "slots 4"]  # a cuckoo hash table of (state, word, first arc, arcs)
    root_groups: Int[Array, "words 2"]  # (first arc, arcs)
    chain_state: Int[Array, "states depth"]  # a state, then those that it backs off to, bar ROOT
    chain_cost: Float[Array, "states depth"]
    root_cost: Float[Array, " states"]  # infinite inside a segment


class Arcs(NamedTuple):
    """Candidates; the cost is infinite where there is none."""

    arc: Int[Array, "candidates *batch"]
    cost: Float[Array, "candidates *batch"]


def arc_table(
    automaton: Automaton,
    symbol_word: Int[np.ndarray, " symbols"],
    symbol_closes: Bool[np.ndarray, " symbols"],
    symbol_cost: Float[np.ndarray, " symbols"],
) -> tuple[ArcTable, Int[np.ndarray, " arcs"]]:
    """The table, and the automaton's number for each of its arcs."""
    cost = automaton.arc_cost + symbol_cost[automaton.arc_symbol]
    order = np.lexsort((cost, symbol_word[automaton.arc_symbol], automaton.arc_state))
    state, symbol = automaton.arc_state[order], automaton.arc_symbol[order]
    word = symbol_word[symbol]
    first = np.flatnonzero(np.diff(state, prepend=-1) | np.diff(word, prepend=-1))
    groups = np.stack([state[first], word[first], first, np.diff(first, append=len(order))], 1)
    groups, at_root = groups.astype(np.int32), state[first] == ROOT
    root_groups = np.zeros((symbol_word.max() + 1, 2), np.int32)
    root_groups[groups[at_root, 1]] = groups[at_root, 2:]
    table = (
        automaton.initial,
        cost[order],
        automaton.arc_next[order],
        symbol,
        symbol_closes[symbol],
        cuckoo_table(groups[~at_root]),
        root_groups,
        *_backoff_chains(automaton),
    )
    return ArcTable(*jax.device_put(table)), order


def arcs_above_root(
    table: ArcTable, state: Int[Array, "beam batch"], word: Int[Array, " batch"], width: int
) -> Arcs:
    """The `width` cheapest arcs at each back-off level, in the order (beam, level, rank)."""
    states = table.chain_state[state].swapaxes(1, 2)
    first, size = look_up(table.groups, states, word)
    return _cheapest(table, first, size, table.chain_cost[state].swapaxes(1, 2), width)


def arcs_at_root(
    table: ArcTable, state: Int[Array, "beam batch"], word: Int[Array, " batch"], width: int
) -> Arcs:
    first, size = jnp.broadcast_to(table.root_groups[word].T[:, None], (2, *state.shape))
    return _cheapest(table, first, size, table.root_cost[state], width)


def _cheapest(
    table: ArcTable,
    first: Int[Array, "*groups batch"],
    size: Int[Array, "*groups batch"],
    backoff: Float[Array, "*groups batch"],
    width: int,
) -> Arcs:
    rank = jnp.arange(width)[:, None]
    exists = rank < size[..., None, :]
    index = jnp.where(exists, first[..., None, :] + rank, 0)
    cost = jnp.where(exists, backoff[..., None, :] + table.cost[index], jnp.inf)
    return Arcs(*(array.reshape(-1, first.shape[-1]) for array in (index, cost)))


def scramble(first: Integers, second: Integers) -> Integers:
    """A 32-bit hash of two integers, the same in NumPy and in JAX."""
    bits = first.astype(np.uint32) * np.uint32(0x9E3779B1) + second.astype(np.uint32)
    for factor in (0x85EBCA6B, 0xC2B2AE35):
        bits = (bits ^ (bits >> 15)) * np.uint32(factor)
    return bits ^ (bits >> 16)


def look_up(
    rows: Int[Array, "slots 4"], state: Int[Array, "*shape"], word: Int[Array, "..."]
) -> tuple[Int[Array, "*shape"], Int[Array, "*shape"]]:
    """The two values that a cuckoo table holds for a pair of keys, or zeros."""
    first = second = jnp.zeros_like(state)
    for slot in _slots(state, word, len(rows)):
        row = rows[slot]
        found = (row[..., 0] == state) & (row[..., 1] == word)
        first, second = jnp.where(found, row[..., 2], first), jnp.where(found, row[..., 3], second)
    return first, second


def _slots(state: Integers, word: Integers, size: int) -> tuple[Integers, Integers]:
    """The two places where a group may be, in a table whose size is a power of two."""
    return scramble(state, word) & (size - 1), scramble(word, ~state) & (size - 1)


def cuckoo_table(groups: Int[np.ndarray, "groups 4"]) -> Int[np.ndarray, "slots 4"]:
    """All homeless groups move in at once; the evicted try their other slot in the next round."""
    for bits in count(int(2.2 * len(groups)).bit_length()):
        slots = np.stack(_slots(groups[:, 0], groups[:, 1], 1 << bits))
        tenant = np.full(1 << bits, -1)
        choice = np.zeros(len(groups), np.int8)
        homeless = np.arange(len(groups))
        for _ in range(500):
            wanted = slots[choice[homeless], homeless]
            evicted = np.unique(tenant[wanted])
            tenant[wanted] = homeless
            homeless = np.append(homeless[tenant[wanted] != homeless], evicted[evicted >= 0])
            choice[homeless] ^= 1
            if not len(homeless):
                return np.vstack([groups, np.array([NO_STATE, 0, 0, 0], np.int32)])[tenant]
    raise AssertionError("unreachable")


def _backoff_chains(automaton: Automaton) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    state = np.arange(len(automaton.backoff_state), dtype=np.int32)
    cost = np.zeros(len(state), np.float32)
    root_cost = np.full(len(state), np.inf, np.float32)
    states: list[np.ndarray] = []
    costs: list[np.ndarray] = []
    while True:
        root_cost[state == ROOT] = cost[state == ROOT]
        above = state > ROOT
        if states and not above.any():
            return np.stack(states, 1), np.stack(costs, 1), root_cost
        states.append(np.where(above, state, NO_STATE))
        costs.append(cost)
        cost = cost + automaton.backoff_cost[state]
        state = np.where(above, automaton.backoff_state[state], NO_STATE)
