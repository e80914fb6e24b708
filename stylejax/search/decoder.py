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
    """`step(state, tokens, parents, position)` gives an output and a new state. `logits` turns
    that output, or its part for any of the beams, into those of the next token."""

    state: Any
    step: Callable[[Any, Beams, Beams, Int[Array, ""]], tuple[Any, Any]]
    logits: Callable[[Any], Logits]


def model_decoder(
    model: Seq2Seq, params: Params, source: Int[Array, "batch source"], beam: int, steps: int
) -> Decoder:
    call: Callable[..., Any] = partial(model.apply, params)
    return Decoder(
        state=call(source, beam, steps, method="start"),
        step=partial(call, method="step"),
        logits=lambda decoded: call(decoded, method="predict").mixed_logits(),
    )


def ensemble(members: Sequence[Decoder]) -> Decoder:
    """Averages the members' probabilities."""
    if len(members) == 1:
        return members[0]

    def step(states: list, *inputs: Array) -> tuple[list, list]:
        results = [m.step(state, *inputs) for m, state in zip(members, states, strict=True)]
        return [output for output, _ in results], [state for _, state in results]

    def logits(outputs: list) -> Logits:
        each = [m.logits(output) for m, output in zip(members, outputs, strict=True)]
        return jax.nn.logsumexp(jax.nn.log_softmax(jnp.stack(each)), axis=0)

    return Decoder([member.state for member in members], step, logits)


def with_copy_bonus(
    decoder: Decoder, source: Int[Array, "batch source"], beam: int, bonus: Array | float
) -> Decoder:
    """Adds `bonus` nats to the source token that copying would write next."""
    batch, length = source.shape

    def step(state: tuple, tokens: Beams, parents: Beams, position: Array) -> tuple[tuple, tuple]:
        output, inner = decoder.step(state[0], tokens, parents, position)
        cursors = cursor.advanced(follow(state[1], parents), cursor.matches(source, tokens))
        return (output, cursor.next_copied(source, cursors)), (inner, cursors)

    def logits(output: tuple) -> Logits:
        return favoured(decoder.logits(output[0]), output[1], bonus)

    return Decoder((decoder.state, jnp.zeros((batch, beam, length))), step, logits)


def favoured(logits: Logits, tokens: Beams, bonus: Array | float) -> Logits:
    batch, beam, _ = logits.shape
    return logits.at[jnp.arange(batch)[:, None], jnp.arange(beam), tokens].add(bonus)
