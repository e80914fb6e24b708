"""Greedy search that guesses that the output goes on as the source does, and checks the guess.

One pass of a Transformer over a few tokens takes little longer than over one, as long as there is
just one sentence: the time goes to reading the weights. The output is exactly the greedy one.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float, Int

from stylejax.data.symbols import BOS, EOS, PAD
from stylejax.models import cursor
from stylejax.models.interface import Params, Seq2Seq
from stylejax.search.beam import Hypotheses, length_normalized
from stylejax.search.decoder import favoured
from stylejax.search.rules import Rules
from stylejax.search.top_k import best_tokens

DRAFT = 8  # tokens in a pass: the last that is certain, and guesses


class _Search(NamedTuple):
    length: Int[Array, ""]
    state: Any
    written: Int[Array, " step"]  # after BOS
    cursor: Float[Array, "1 1 source"]  # before the last written token
    log_prob: Float[Array, ""]
    done: Bool[Array, ""]


def drafted_greedy(
    model: Seq2Seq,
    params: Params,
    source: Int[Array, "1 source"],
    cap: Int[Array, ""],
    *,
    steps: int,
    bonus: Array | float,
    alpha: Array | float,
    rules: Rules,
) -> Hypotheses:
    places = jnp.arange(DRAFT)

    def advance(now: _Search) -> _Search:
        positions, last = now.length + places, now.written[now.length]
        at = cursor.advanced(now.cursor, cursor.matches(source, last[None, None])).argmax()
        guesses = source[0].at[at + places[:-1]].get(mode="fill", fill_value=PAD)
        tokens = jnp.append(last, guesses)[None]
        match = cursor.matches(source, tokens)
        before = cursor.cursors_before(match, now.cursor[:, 0])
        cursors = cursor.advanced(before, match)

        logits, state = model.apply(params, now.state, tokens, before, positions, method="verify")
        logits = favoured(logits, cursor.next_copied(source, cursors), bonus)
        guessed = now.written.at[positions].set(tokens[0])[1:]
        chosen, log_probs = _greedy(logits, guessed, positions, cap, rules)

        goes_on = (chosen[:-1] == guesses) & (chosen[:-1] != EOS)
        accepted = 1 + jnp.cumprod(goes_on).sum()
        kept = places < accepted
        return _Search(
            length=now.length + accepted,
            state=state,
            written=now.written.at[positions + 1].set(jnp.where(kept, chosen, PAD)),
            cursor=cursors[:, accepted - 1, None],
            log_prob=now.log_prob + jnp.sum(log_probs, where=kept),
            done=chosen[accepted - 1] == EOS,
        )

    start = _Search(
        length=jnp.array(0),
        state=model.apply(params, source, 1, steps + DRAFT, method="start"),
        written=jnp.full(steps + DRAFT + 1, PAD).at[0].set(BOS),
        cursor=jnp.zeros((1, *source.shape)),
        log_prob=jnp.array(0.0),
        done=jnp.array(False),
    )
    end = jax.lax.while_loop(lambda now: ~now.done, advance, start)
    tokens = jnp.where(end.written == EOS, PAD, end.written)[1 : steps + 1]
    score = length_normalized(end.log_prob, end.length, alpha)
    return Hypotheses(tokens[None, None], score[None, None])


def _greedy(
    logits: Float[Array, "1 draft vocabulary"],
    guessed: Int[Array, " step"],
    positions: Int[Array, " draft"],
    cap: Int[Array, ""],
    rules: Rules,
) -> tuple[Int[Array, " draft"], Float[Array, " draft"]]:
    """The token that greedy search writes at each position, and its log-probability."""
    normalizer = jax.nn.logsumexp(logits[0], axis=-1)
    allowed = rules.applied(logits, jnp.tile(guessed, (1, DRAFT, 1)), positions)
    chosen = jnp.where(positions + 1 < cap, best_tokens(allowed, 1)[1].ravel(), EOS)
    log_probs = allowed[0, jnp.arange(DRAFT), chosen] - normalizer
    if rules.opening is None:
        return chosen, log_probs
    return jnp.where(positions, chosen, rules.opening), jnp.where(positions, log_probs, 0)
