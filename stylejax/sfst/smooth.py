"""A back-off n-gram over extended symbols, as an automaton: interpolated modified Kneser-Ney.

A state is the last few segments and what the current one has read. Backing off forgets the oldest
segment but never the pending words, so a path that starts a segment has to finish it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from stylejax.sfst.corpus import first_occurrences, pair_ids, run_offsets
from stylejax.sfst.label import Segments

ROOT = 0  # the unigram state, which has an arc for every word
NO_STATE = -1


class Automaton(NamedTuple):
    """The paper's Q, q0, R, P and F. Costs are negative log-probabilities.

    The arc that reads END holds F and leads to q0. A state without an arc for some symbol takes
    that of its back-off state, at the back-off cost.
    """

    initial: Int[np.ndarray, ""]
    arc_state: Int[np.ndarray, " arcs"]
    arc_symbol: Int[np.ndarray, " arcs"]
    arc_next: Int[np.ndarray, " arcs"]
    arc_cost: Float[np.ndarray, " arcs"]
    backoff_state: Int[np.ndarray, " states"]
    backoff_cost: Float[np.ndarray, " states"]


class _Level(NamedTuple):
    """The contexts of one length, for each token; -1 where the token has too little history."""

    context: Int[np.ndarray, " tokens"]
    history: int  # segments that a context reaches back


def smooth(
    segments: Segments, order: int, by_last_output: bool = False, discount_scale: float = 1.0
) -> Automaton:
    """`by_last_output` adds a back-off level that remembers only the last word written."""
    levels = list(_levels(segments, order, by_last_output))
    sizes = [level.context.max() + 1 for level in levels]
    offsets = np.cumsum([0, *sizes])
    contexts = np.stack([level.context for level in levels])
    states = np.where(contexts < 0, NO_STATE, contexts + offsets[:-1, None])
    initial = states[:, 0].max()
    arcs = [_arc_ids(level.context, segments.symbols) for level in levels]
    # For each arc, the first token that takes it.
    examples = [first_occurrences(ids)[int(ids.min() < 0) :] for ids in arcs]

    backoff_state = np.full(offsets[-1], NO_STATE)
    backoff_cost = np.full(offsets[-1], np.inf)
    columns = []
    probability = np.empty(0)
    for k, (level, example) in enumerate(zip(levels, examples, strict=True)):
        # Kneser-Ney: a token that a longer context also sees counts once per such context.
        counted = arcs[k] >= 0
        if k + 1 < len(levels):
            counted &= arcs[k + 1] < 0
            counted[examples[k + 1]] = True
        counts, context = np.bincount(arcs[k][counted]), level.context[example]
        totals = np.bincount(context, counts)
        discounts = _discounts(counts, discount_scale)
        spare = np.bincount(context, discounts) / totals
        if k == 0:
            lower = 1 / np.bincount(context)[context]
        else:
            lower = probability[arcs[k - 1][example]]
            backoff_state[states[k, example]] = states[k - 1, example]
            backoff_cost[offsets[k] : offsets[k + 1]] = -np.log(spare)
        probability = (counts - discounts) / totals[context] + spare[context] * lower

        successor = _successors(segments, levels, states, k, example)
        successor[segments.source[example] == 0] = initial
        columns.append(
            (states[k, example], segments.symbols[example], successor, -np.log(probability))
        )

    *integers, cost = map(np.concatenate, zip(*columns, strict=True))
    state, symbol, successor = (column.astype(np.int32) for column in integers)
    return Automaton(
        np.array(initial, np.int32),
        state,
        symbol,
        successor,
        cost.astype(np.float32),
        backoff_state.astype(np.int32),
        backoff_cost.astype(np.float32),
    )


def _successors(
    segments: Segments,
    levels: list[_Level],
    states: Int[np.ndarray, "levels tokens"],
    k: int,
    tokens: Int[np.ndarray, " arcs"],
) -> Int[np.ndarray, " arcs"]:
    """Where reading a token at level k leads: closing a segment makes the history one longer."""
    following = (tokens + 1) % len(segments.source)
    reach = sum(level.history <= levels[k].history + 1 for level in levels)
    longest = states[:reach, following].max(axis=0)
    closed = np.where(segments.isolated[segments.segment[tokens]], ROOT, longest)
    return np.where(segments.closes[tokens], closed, states[k, following])


def _levels(segments: Segments, order: int, by_last_output: bool) -> Iterator[_Level]:
    """From the shortest context to the longest. A sentence's history starts with an END."""
    names = segments.symbols[segments.closes]
    is_end = segments.source[segments.closes] == 0
    end = names[is_end][0]
    # How far back each segment can see, counting the END before its sentence.
    known = np.where(segments.isolated, 0, 1 + run_offsets(np.append(True, is_end[:-1])))
    steps = [(np.where(known > back, np.roll(names, back), end), back) for back in range(1, order)]
    if order > 1 and by_last_output:
        # Between bigram and unigram: all segments whose output ends in the same word.
        last_word = segments.target[segments.output_bounds[1:] - 1]
        last = np.where(segments.outputs > 0, 1 + last_word, 0)
        steps.insert(0, (np.where(known > 1, np.roll(last, 1), 1), 1))
    pending = np.where(segments.opens, 0, np.roll(segments.read, 1))
    _, context = np.unique(pending, return_inverse=True)
    yield _Level(context, 0)
    for earlier, back in steps:
        seen: Bool[np.ndarray, " tokens"] = (known >= back)[segments.segment]
        if seen.any():
            context = _arc_ids(np.where(seen, context, -1), earlier[segments.segment])
            yield _Level(context, back)


def _arc_ids(
    context: Int[np.ndarray, " tokens"], symbols: Int[np.ndarray, " tokens"]
) -> Int[np.ndarray, " tokens"]:
    """Numbers the pairs, keeping -1 where there is no context."""
    ids, seen = np.full(len(context), -1), context >= 0
    ids[seen] = pair_ids(context[seen], symbols[seen])
    return ids


def _discounts(counts: Int[np.ndarray, " arcs"], scale: float) -> Float[np.ndarray, " arcs"]:
    """Chen and Goodman's estimates for counts of 1, 2 and more, kept sane on tiny corpora."""
    n = np.bincount(np.minimum(counts, 5), minlength=6)[1:5] + 1.0
    size = np.arange(1, 4)
    estimates = size - (size + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:-1]
    return np.clip(estimates * scale, 0.1 * size, 0.95 * size)[np.minimum(counts, 3) - 1]
