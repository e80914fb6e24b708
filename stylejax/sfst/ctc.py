"""The integrated search (the paper's section 2.4): CTC, lexicon and transducer in one pass.

A hypothesis is a CTC state (its last label), a node of the lexicon's tree, and its readings in the
transducer. All advance together, a frame at a time, with beam and threshold pruning.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, ArrayLike, Bool, Float, Int, UInt32

from stylejax.sfst.arcs import ArcTable, look_up, scramble
from stylejax.sfst.look_ahead import LookAhead
from stylejax.sfst.readings import NOTHING, Readings, Trail, empty_trail, read
from stylejax.sfst.settings import SpeechWeights

BETWEEN_WORDS, IN_UNKNOWN_WORD = 0, 1  # nodes
_LABELS_TRIED = 28  # the likeliest of each frame; English has no more
_MOVES_IN_PLACE = 2  # the first of `_moves` add no label


class Tree(NamedTuple):
    """The lexicon. Words share the nodes of their common beginnings."""

    branches: Int[Array, "slots 4"]  # a cuckoo hash table of (node, label, next node, 1)
    word: Int[Array, " nodes"]  # that ends here, or NOTHING
    word_cost: Float[Array, " nodes"]  # of this spelling among those of its word
    goes_on: Bool[Array, " nodes"]  # whether a longer word starts this way
    look_ahead: LookAhead
    is_letter: Bool[Array, " labels"]
    blank: Int[Array, ""]
    delimiter: Int[Array, ""]


class Beam(NamedTuple):
    """Hypotheses that have just finished a word come last, a lane each."""

    cost: Float[Array, " hypotheses"]
    node: Int[Array, " hypotheses"]
    last: Int[Array, " hypotheses"]  # label
    word_before: Int[Array, " hypotheses"]
    fingerprint: UInt32[Array, " hypotheses"]
    state: Int[Array, "hypotheses readings"]
    reading_cost: Float[Array, "hypotheses readings"]

    def rows(self, index: Int[Array, " n"]) -> "Beam":
        return jax.tree.map(lambda column: column[index], self)

    def only(self, alive: Bool[Array, " hypotheses"]) -> "Beam":
        return self._replace(cost=jnp.where(alive, self.cost, jnp.inf))

    def readings(self) -> Readings:
        return Readings(self.state.T, self.reading_cost.T)


class Pointers(NamedTuple):
    parent: Int[Array, "*frames hypotheses"]  # in the frame before
    label: Int[Array, "*frames hypotheses"]  # that the frame added, or NOTHING
    word_node: Int[Array, "*frames lanes"]
    trail: Trail


def after_word(cost: Array, last: Array, word: Array, readings: Readings) -> Beam:
    node = jnp.full_like(last, BETWEEN_WORDS)
    return Beam(cost, node, last, word, readings.fingerprint(), readings.state.T, readings.cost.T)


def word_lanes(hypotheses: int) -> int:
    """How many of the hypotheses may finish a word in one frame."""
    return max(1, hypotheses // 8)


@jax.jit
def advance(
    table: ArcTable,
    tree: Tree,
    beam: Beam,
    label_costs: Float[Array, "frames labels"],
    pauses: Bool[Array, " frames"],
    weights: SpeechWeights,
    threshold: float,
) -> tuple[Beam, Pointers]:
    lanes = word_lanes(len(beam.cost))

    def frame(beam: Beam, inputs: tuple[Array, Array]) -> tuple[Beam, Pointers]:
        costs, pause = inputs
        beam, parent, label = _hear(tree, beam, costs, weights, threshold, len(beam.cost) - lanes)

        finishes = (beam.cost < jnp.inf) & (label != NOTHING) & (tree.word[beam.node] != NOTHING)
        found, ending = lax.top_k(finishes.astype(float), lanes)  # the beam is in order of merit
        at_end = beam.rows(ending).only(found > 0)
        ended, trail = lax.cond(
            finishes.any(),
            lambda: _finish_words(table, tree, at_end, pause, weights),
            lambda: (at_end, empty_trail(beam.state.shape[1], lanes)),
        )
        beam, parent, label = jax.tree.map(
            lambda first, rest: jnp.concatenate([first, rest]),
            (beam.only(tree.goes_on[beam.node]), parent, label),
            (ended, parent[ending], label[ending]),
        )
        return beam, Pointers(parent, label, at_end.node, trail)

    return lax.scan(frame, beam, (label_costs, pauses))


def _hear(
    tree: Tree,
    beam: Beam,
    costs: Float[Array, " labels"],
    weights: SpeechWeights,
    threshold: float,
    size: int,
) -> tuple[Beam, Int[Array, " size"], Int[Array, " size"]]:
    """The best hypotheses a frame later, with the parent of each and the label that it added."""
    cost, node, last = _moves(tree, beam, costs, weights)
    expected = cost + weights.transducer * tree.look_ahead.cost(beam.word_before[:, None], node)
    identity = scramble(scramble(beam.fingerprint[:, None], node), last)
    between_words = node.ravel() == BETWEEN_WORDS
    chosen, real = _best_distinct(
        expected.ravel(), identity.ravel(), between_words, size, threshold
    )
    parent, move = divmod(chosen, cost.shape[1])
    cost, node, last = (column[parent, move] for column in (cost, node, last))
    beam = beam.rows(parent)._replace(cost=cost, node=node, last=last).only(real)
    return beam, parent, jnp.where(move < _MOVES_IN_PLACE, NOTHING, last)


def _moves(
    tree: Tree, beam: Beam, costs: Float[Array, " labels"], weights: SpeechWeights
) -> tuple[Float[Array, "hypotheses moves"], Int[Array, "hypotheses moves"], Array]:
    """Cost, node and last label after each move: a blank, the last label held, the likeliest letter
    in an unknown word, and each of the likeliest labels along the tree."""
    node, last = beam.node[:, None], beam.last[:, None]
    letter_costs = jnp.where(tree.is_letter, costs, jnp.inf)
    wanted = jnp.where(jnp.arange(len(costs)) == tree.delimiter, jnp.inf, -letter_costs)
    labels = lax.top_k(wanted, min(_LABELS_TRIED, len(costs)))[1][None]
    child, exists = look_up(tree.branches, node.repeat(labels.size, axis=1), labels)
    bonus = weights.letter_bonus * tree.is_letter[labels]
    letter = letter_costs.argmin()
    is_new = (letter != last) & tree.is_letter[letter]  # padding frames have no letter
    spelling_freely = weights.unknown_letter + (node == BETWEEN_WORDS) * weights.unknown_word
    # Whether a move is allowed, what it costs beside its label, its node and its label.
    moves: list[tuple[ArrayLike, ...]] = [
        (True, 0.0, node, tree.blank),
        (last != tree.blank, 0.0, node, last),
        ((node <= IN_UNKNOWN_WORD) & is_new, spelling_freely, IN_UNKNOWN_WORD, letter),
        ((exists > 0) & (labels != last), -bonus, child, labels),
    ]
    columns = zip(*(jnp.broadcast_arrays(*move) for move in moves), strict=True)
    allowed, added, node, last = map(jnp.hstack, columns)
    return jnp.where(allowed, beam.cost[:, None] + added + costs[last], jnp.inf), node, last


def _best_distinct(
    cost: Float[Array, " candidates"],
    identity: UInt32[Array, " candidates"],
    between_words: Bool[Array, " candidates"],
    size: int,
    threshold: float,
) -> tuple[Int[Array, " size"], Bool[Array, " size"]]:
    """The cheapest candidates with distinct identities, and which of them are real.

    The first is between words, so that wherever the audio stops, one path can end.
    """
    anchor = jnp.where(between_words, cost, jnp.inf).argmin()
    merit = jnp.where(cost <= cost.min() + threshold, -cost, -jnp.inf).at[anchor].set(jnp.inf)
    merit, index = lax.top_k(merit, 2 * size)
    # Each looks at the best in its slot of a hash table. A rare collision lets a repeat through.
    rank, identity, slots = jnp.arange(2 * size), identity[index], 16 << size.bit_length()
    best = jnp.full(slots, 2 * size).at[identity % slots].min(rank)[identity % slots]
    repeated = (best < rank) & (identity[best] == identity)
    merit, kept = lax.top_k(jnp.where(repeated, -jnp.inf, merit), size)
    return index[kept], merit > -jnp.inf


def _finish_words(
    table: ArcTable, tree: Tree, ended: Beam, pause: Bool[Array, ""], weights: SpeechWeights
) -> tuple[Beam, Trail]:
    word = tree.word[ended.node]
    readings, added, trail = read(table, ended.readings(), word, pause)
    added = weights.transducer * (added + tree.word_cost[ended.node]) - weights.word_bonus
    return after_word(ended.cost + added, ended.last, word, readings), trail
