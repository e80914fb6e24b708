"""The transducer's side of the speech search: all the ways to read the words heard so far.

Each acoustic hypothesis is a lane with a small Viterbi beam of its own. So the translations of a
word do not compete with other words, and the choice among them waits for later evidence.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Int, UInt32

from stylejax.sfst.arcs import ArcTable, scramble
from stylejax.sfst.step import expand, pick, prune

# The arc table's words are spoken ones. Tokens that sound alike are one word, and so are all that
# make no sound, all classes of unknown words, and all that cannot be heard.
SENTENCE_END, SILENT, UNKNOWN_WORD, UNHEARD, FIRST_WORD = range(5)
NOTHING = -1
_SILENT_RUN = 3  # tokens, as in the full stop, quotation mark and capital of `." He`
_STEPS = 2 * (1 + _SILENT_RUN)


class Readings(NamedTuple):
    state: Int[Array, "readings lanes"]
    cost: Float[Array, "readings lanes"]  # above the lane's cheapest

    def fingerprint(self) -> UInt32[Array, " lanes"]:
        """Lanes that agree in this have the same future, so only the best needs to go on."""
        alive = self.cost < jnp.inf
        rounded = jnp.round(jnp.where(alive, self.cost, 0) * 256).astype(int)
        return jnp.where(alive, scramble(self.state, rounded), 0).sum(axis=0, dtype=np.uint32)


class Trail(NamedTuple):
    """For each reading, the one that it continued and the symbol that it added, or NOTHING."""

    parent: Int[Array, "*frames steps readings lanes"]
    symbol: Int[Array, "*frames steps readings lanes"]


def initial_readings(table: ArcTable, size: int, lanes: int) -> Readings:
    cost = np.full((size, lanes), np.inf, np.float32)
    cost[0] = 0
    return Readings(*jax.device_put((np.full(cost.shape, table.initial, np.int32), cost)))


@jax.jit
def read(
    table: ArcTable, readings: Readings, word: Int[Array, " lanes"], pause: Bool[Array, ""]
) -> tuple[Readings, Float[Array, " lanes"], Trail]:
    """Reads a word, or NOTHING, then any silent tokens. Before a pause, a sentence may end too.

    Also returns what that adds to each lane's cheapest cost.
    """
    silent = jnp.full((_SILENT_RUN, len(word)), SILENT)
    second_sentence = jnp.vstack([jnp.full_like(word, SENTENCE_END), silent])
    words = jnp.vstack([word, silent, second_sentence])
    goes_on = (word != SENTENCE_END).any()
    taken = jnp.hstack(
        [(word != NOTHING).any(), goes_on.repeat(_SILENT_RUN), pause.repeat(1 + _SILENT_RUN)]
    )

    def step(readings: Readings, inputs: tuple[Array, Array, Array]) -> tuple[Readings, Trail]:
        word, taken, optional = inputs
        return lax.cond(
            taken,
            lambda: _read_token(table, readings, word, optional),
            lambda: (readings, _standing_still(readings.state.shape)),
        )

    readings, trail = lax.scan(step, readings, (words, taken, jnp.arange(_STEPS) > 0))
    cheapest = readings.cost.min(axis=0)
    cost = jnp.where(readings.cost < jnp.inf, readings.cost - cheapest, jnp.inf)
    return Readings(readings.state, cost), cheapest, trail


def empty_trail(size: int, lanes: int) -> Trail:
    return _standing_still((_STEPS, size, lanes))


def follow(trail: Trail, reading: int, lane: int) -> tuple[int, list[int]]:
    """The reading from which this one came, and the symbols between them, the last first."""
    symbols = []
    for parents, added in zip(trail.parent[::-1], trail.symbol[::-1], strict=True):
        symbols.append(int(added[reading, lane]))
        reading = int(parents[reading, lane])
    return reading, [symbol for symbol in symbols if symbol != NOTHING]


def _read_token(
    table: ArcTable, readings: Readings, word: Int[Array, " lanes"], optional: Bool[Array, ""]
) -> tuple[Readings, Trail]:
    parent, arcs = expand(table, *readings, word)
    still = _standing_still(readings.state.shape)
    moved = pick(readings.cost, parent) + arcs.cost
    cost = jnp.vstack([jnp.where(optional, readings.cost, jnp.inf), moved])
    state = jnp.vstack([readings.state, table.next_state[arcs.arc]])
    chosen, cost = prune(cost, state, table.root_cost[state] < jnp.inf, len(readings.state))
    arc = pick(jnp.vstack([still.symbol, arcs.arc]), chosen)
    symbol = jnp.where(arc == NOTHING, NOTHING, table.symbol[arc])
    trail = Trail(pick(jnp.vstack([still.parent, parent]), chosen), symbol)
    return Readings(pick(state, chosen), cost), trail


def _standing_still(shape: tuple[int, ...]) -> Trail:
    return Trail(lax.broadcasted_iota(np.int32, shape, len(shape) - 2), jnp.full(shape, NOTHING))
