"""The best path for one utterance: starts the integrated search, ends it, and traces it back."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from stylejax.sfst.arcs import ArcTable
from stylejax.sfst.ctc import (
    BETWEEN_WORDS,
    Beam,
    Pointers,
    Tree,
    advance,
    after_word,
    word_lanes,
)
from stylejax.sfst.readings import (
    NOTHING,
    SENTENCE_END,
    Readings,
    Trail,
    follow,
    initial_readings,
    read,
)
from stylejax.sfst.settings import Pruning, SpeechWeights

_CHUNK = 32  # frames: one compiled shape serves every length
_COSTLIEST_LABEL = 100.0  # nats, so that a probability of zero blocks no path
_PAUSE = 15  # frames without a letter, during which a sentence may end


class Word(NamedTuple):
    node: int  # where it ends in the tree
    labels: list[int]


class SpokenPath(NamedTuple):
    symbols: list[int]  # the transducer's, the last being END
    words: list[Word]  # those that were spoken
    cost: float


def best_path(
    table: ArcTable,
    tree: Tree,
    log_probs: Float[np.ndarray, "frames labels"],
    weights: SpeechWeights,
    pruning: Pruning,
) -> SpokenPath:
    lanes = word_lanes(pruning.beam)
    start = initial_readings(table, pruning.readings, lanes)
    readings, opening_cost, opening = read(table, start, np.full(lanes, NOTHING), np.False_)
    beam = _start(tree, readings, opening_cost * weights.transducer, pruning.beam)

    costs, chunks = _padded_costs(log_probs, tree), []
    pauses = _pauses(np.asarray(tree.is_letter)[costs.argmin(axis=1)])
    for first in range(0, len(costs), _CHUNK):
        chunk = (frames[first : first + _CHUNK] for frames in (costs, pauses))
        beam, pointers = advance(table, tree, beam, *chunk, weights, pruning.threshold)
        chunks.append(pointers)

    beam = jax.device_get(beam)
    cost = np.where(beam.node == BETWEEN_WORDS, beam.cost, np.inf)
    finalists = np.argsort(cost)[:lanes]
    last = beam.rows(finalists).readings()
    _, closing_cost, closing = read(table, last, np.full(lanes, SENTENCE_END), np.False_)
    totals = cost[finalists] + np.asarray(closing_cost) * weights.transducer
    lane = int(totals.argmin())

    reading, ending = follow(jax.device_get(closing), 0, lane)
    pointers = jax.tree.map(lambda *parts: np.concatenate(parts), *chunks)
    reading, symbols, words = _trace_back(pointers, int(finalists[lane]), reading)
    _, beginning = follow(jax.device_get(opening), reading, 0)
    return SpokenPath((ending + symbols + beginning)[::-1], words, float(totals[lane]))


@partial(jax.jit, static_argnames="size")
def _start(tree: Tree, readings: Readings, cost: Float[Array, " lanes"], size: int) -> Beam:
    last, word = (jnp.full(len(cost), value, np.int32) for value in (tree.blank, SENTENCE_END))
    beam = after_word(cost, last, word, readings).rows(jnp.zeros(size, int))
    return beam.only(jnp.arange(size) == 0)


def _padded_costs(
    log_probs: Float[np.ndarray, "frames labels"], tree: Tree
) -> Float[np.ndarray, "padded labels"]:
    """In the added frames, at least one, a last word finds its delimiter if the audio has none."""
    padding = np.full((_CHUNK - len(log_probs) % _CHUNK, log_probs.shape[1]), np.inf)
    padding[:, ~np.asarray(tree.is_letter)] = 0
    return np.vstack([np.minimum(-log_probs, _COSTLIEST_LABEL), padding]).astype(np.float32)


def _pauses(is_letter: Bool[np.ndarray, " frames"]) -> Bool[np.ndarray, " frames"]:
    """The frames from a letter to the next one, where those lie far apart."""
    letters = np.flatnonzero(is_letter)
    is_long = np.concatenate([[False], np.diff(letters) > _PAUSE, [False]])
    return is_long[np.cumsum(is_letter)] if len(letters) else is_letter


def _trace_back(pointers: Pointers, slot: int, reading: int) -> tuple[int, list[int], list[Word]]:
    """The first frame's reading, the symbols from last to first, and the words in their order."""
    symbols: list[int] = []
    words: list[Word] = []
    first_lane = pointers.parent.shape[1] - pointers.word_node.shape[1]
    for frame in reversed(range(len(pointers.parent))):
        if (lane := slot - first_lane) >= 0:
            reading, added = follow(Trail(*(part[frame] for part in pointers.trail)), reading, lane)
            symbols += added
            words.append(Word(int(pointers.word_node[frame, lane]), []))
        if words and (label := int(pointers.label[frame, slot])) != NOTHING:
            words[-1].labels.insert(0, label)
        slot = int(pointers.parent[frame, slot])
    return reading, symbols, words[::-1]
