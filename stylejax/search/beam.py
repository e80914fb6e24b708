"""Beam search and sampling, as one `while_loop` over a live and a finished pool."""

import math
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float, Int

from stylejax.data.symbols import BOS, EOS, PAD
from stylejax.models.interface import follow
from stylejax.models.live import on_live, only
from stylejax.search.decoder import Beams, Decoder, Logits
from stylejax.search.rules import Rules
from stylejax.search.top_k import best_tokens, top_k

Scores = Float[Array, "batch beam"]


class Hypotheses(NamedTuple):
    """Best first. An empty place scores minus infinity. Tokens are followed by PAD, not EOS."""

    tokens: Int[Array, "batch beam step"]
    scores: Scores


class Proposals(NamedTuple):
    """How each beam may go on or end, with the log-probability of that one token."""

    log_probs: Float[Array, "batch beam option"]
    tokens: Int[Array, "batch beam option"]
    end: Scores


class Choice(NamedTuple):
    """The beams after a step."""

    log_probs: Scores
    parents: Beams
    tokens: Beams


class _Search(NamedTuple):
    position: Int[Array, ""]
    state: Any
    last: Choice
    written: Int[Array, "batch beam step"]
    finished: Hypotheses
    done: Bool[Array, " batch"]


def length_normalized(log_probs: Array, lengths: Array, alpha: Array | float) -> Array:
    """Scores hypotheses by mean log-probability when alpha is 1. EOS counts as a token."""
    return log_probs / lengths.astype(jnp.float32) ** alpha


def most_probable(logits: Logits, beam: int) -> Proposals:
    values, tokens = best_tokens(logits, beam + 1)
    return Proposals(jnp.where(tokens == EOS, -jnp.inf, values), tokens, logits[..., EOS])


def sampled(logits: Logits, keys: Array, temperature: Array | float, must_end: Array) -> Proposals:
    """Each beam draws one token, with a key of its own."""
    drawn = jax.vmap(jax.vmap(jax.random.categorical))(keys, logits / temperature)[..., None]
    ends = (drawn == EOS) | must_end[..., None]
    going_on = jnp.where(ends, -jnp.inf, jnp.take_along_axis(logits, drawn, axis=-1))
    return Proposals(going_on, drawn, jnp.where(ends[..., 0], logits[..., EOS], -jnp.inf))


def search(
    decoder: Decoder,
    caps: Int[Array, " batch"],
    *,
    beam: int,
    steps: int,
    alpha: Array | float = 1.0,
    nbest: Array | int = 1,
    margin: Array | float = math.inf,
    rules: Rules = Rules(),  # noqa: B008  it is frozen
    sampling: tuple[Array, Array | float] | None = None,
    chunk: int = 0,
) -> Hypotheses:
    """Finds outputs of at least one token and, with EOS, at most `caps` (which `steps` bounds).

    The first `nbest` are final. A row whose cap is 0 is padding. A beam drops out when it falls
    `margin` nats behind the best. `sampling` is a random key for each beam and a temperature; the
    beams are then independent samples. With a `chunk`, the model runs on live beams alone.
    """

    def propose(
        position: Array, output: Any, written: Array, at_cap: Array, keys: Any
    ) -> Proposals:
        logits = decoder.logits(output)
        normalizer = jax.nn.logsumexp(logits, axis=-1)
        # transformers penalises logits in greedy search, and log-probabilities in a beam.
        logits = rules.applied(logits, written, position[None], (beam > 1) * normalizer)
        if sampling:
            keys = jax.vmap(jax.vmap(partial(jax.random.fold_in, data=position)))(keys)
        log_probs, tokens, end = (
            sampled(logits, keys, sampling[1], at_cap) if sampling else most_probable(logits, beam)
        )
        going_on = jnp.where(at_cap[..., None], -jnp.inf, log_probs - normalizer[..., None])
        return Proposals(going_on, tokens, end - normalizer)

    def advance(now: _Search) -> _Search:
        length, so_far = (
            now.position + 1,
            jnp.where(now.done[:, None], -jnp.inf, now.last.log_probs),
        )
        with only(so_far > -jnp.inf, chunk):
            output, state = decoder.step(now.state, now.last.tokens, now.last.parents, now.position)
            per_beam = output, now.written, length >= caps[:, None], sampling and sampling[0]
            proposals = on_live(partial(propose, now.position), *per_beam)
        choice = _best_beams(so_far, proposals)
        ended = so_far + proposals.end
        if not sampling:  # a beam may end if that ranks among the ways to go on
            ended = jnp.where(ended >= choice.log_probs[:, -1:], ended, -jnp.inf)
        if rules.opening is not None:
            opened = now.last._replace(tokens=jnp.full(shape, rules.opening))
            choice = jax.tree.map(partial(jnp.where, now.position == 0), opened, choice)

        scores = length_normalized(ended, length, alpha)
        finished = _best_of(now.finished, Hypotheses(now.written, scores))
        written = follow(now.written, choice.parents).at[..., now.position].set(choice.tokens)

        best_live = choice.log_probs[:, 0]
        outscored = finished.scores[:, -1] >= length_normalized(best_live, length, alpha)
        outscored |= rules.early_stopping & (finished.scores[:, -1] > -jnp.inf)
        unbeatable = finished.scores[:, nbest - 1] >= length_normalized(best_live, caps, alpha)
        best = jnp.maximum(best_live, length_normalized(finished.scores[:, 0], length, -alpha))
        kept = jnp.where(choice.log_probs >= best[:, None] - margin, choice.log_probs, -jnp.inf)
        done = now.done | outscored | unbeatable | (kept[:, 0] == -jnp.inf)
        return _Search(length, state, choice._replace(log_probs=kept), written, finished, done)

    shape = (len(caps), beam)
    nothing = Hypotheses(jnp.full((*shape, steps), PAD), jnp.full(shape, -jnp.inf))
    # Identical beams would all make the same choices, so a search starts from one.
    roots = jnp.zeros(shape) if sampling else nothing.scores.at[:, 0].set(0)
    first = Choice(roots, jnp.zeros(shape, int), jnp.full(shape, BOS))
    start = _Search(jnp.array(0), decoder.state, first, nothing.tokens, nothing, caps == 0)
    return jax.lax.while_loop(
        lambda now: ~now.done.all() & (now.position < steps), advance, start
    ).finished


def _best_beams(so_far: Scores, proposals: Proposals) -> Choice:
    batch, beam, options = proposals.tokens.shape
    log_probs, best = top_k((so_far[..., None] + proposals.log_probs).reshape(batch, -1), beam)
    return Choice(log_probs, best // options, follow(proposals.tokens.reshape(batch, -1), best))


def _best_of(old: Hypotheses, new: Hypotheses) -> Hypotheses:
    both = jax.tree.map(lambda *parts: jnp.concatenate(parts, axis=1), old, new)
    scores, best = top_k(both.scores, old.scores.shape[1])
    return Hypotheses(follow(both.tokens, best), scores)
