"""What search sees of a model: a state and a step. Ensembles and the copy bonus wrap that step."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float, Int

from stylejax.models import cursor
from stylejax.models.interface import Params, Seq2Seq, follow

Logits = Float[Array, "batch beam vocabulary"]
Beams = Int[Array, "batch beam"]


class Decoder(NamedTuple):
    """`step(state, tokens, parents, position)` gives the next token's logits and a new state."""

    state: Any
    step: Callable[[Any, Beams, Beams, Int[Array, ""]], tuple[Logits, Any]]


def model_decoder(
    model: Seq2Seq, params: Params, source: Int[Array, "batch source"], beam: int, steps: int
) -> Decoder:
    state = model.apply(params, source, beam, steps, method="start")
    return Decoder(state, partial(model.apply, params, method="step"))


def ensemble(members: Sequence[Decoder]) -> Decoder:
    """Averages the members' probabilities."""
    if len(members) == 1:
        return members[0]

    def step(states: list, *inputs: Array) -> tuple[Logits, list]:
        results = [m.step(state, *inputs) for m, state in zip(members, states, strict=True)]
        log_probs = jnp.stack([jax.nn.log_softmax(logits) for logits, _ in results])
        return jax.nn.logsumexp(log_probs, axis=0), [state for _, state in results]

    return Decoder([member.state for member in members], step)


def with_copy_bonus(
    decoder: Decoder, source: Int[Array, "batch source"], beam: int, bonus: Array | float
) -> Decoder:
    """Adds `bonus` nats to the source token that copying would write next."""
    batch, length = source.shape

    def step(state: tuple, tokens: Beams, parents: Beams, position: Array) -> tuple[Logits, tuple]:
        logits, inner = decoder.step(state[0], tokens, parents, position)
        cursors = cursor.advanced(follow(state[1], parents), cursor.matches(source, tokens))
        return add_copy_bonus(logits, source, cursors, bonus), (inner, cursors)

    return Decoder((decoder.state, jnp.zeros((batch, beam, length))), step)


def add_copy_bonus(
    logits: Logits, source: Int[Array, "batch source"], cursors: cursor.Cursor, bonus: Array | float
) -> Logits:
    batch, beam, _ = logits.shape
    next_copied = jnp.take_along_axis(source, cursors.argmax(axis=-1), axis=1)
    return logits.at[jnp.arange(batch)[:, None], jnp.arange(beam), next_copied].add(bonus)
