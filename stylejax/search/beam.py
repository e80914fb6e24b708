"""Beam search and sampling, as one `while_loop` over a live and a finished pool."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float, Int

from stylejax.data.symbols import BOS, EOS, PAD
from stylejax.models.interface import follow
from stylejax.search.decoder import Beams, Decoder, Logits
from stylejax.search.rules import Rules
from stylejax.search.top_k import best_continuations, top_k

Scores = Float[Array, "batch beam"]


class Hypotheses(NamedTuple):
    """Best first. An empty place scores minus infinity. Tokens are followed by PAD, not EOS."""

    tokens: Int[Array, "batch beam step"]
    scores: Scores


class Choice(NamedTuple):
    """The live beams after a step, and which of those before it may end there instead."""

    log_probs: Scores
    parents: Beams
    tokens: Beams
    ending: Bool[Array, "batch beam"]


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


def most_probable(logits: Logits, offsets: Scores, ended: Scores, position: Array) -> Choice:
    """Keeps the best continuations. A beam may end if that ranks among them."""
    log_probs, parents, tokens = best_continuations(logits, offsets, logits.shape[1])
    return Choice(log_probs, parents, tokens, ending=ended >= log_probs[:, -1:])


def sampled(
    keys: Array,
    temperature: Array | float,
    logits: Logits,
    offsets: Scores,
    ended: Scores,
    position: Array,
) -> Choice:
    """Each beam draws its own continuation, with a key for each sentence."""

    def draw(key: Array, options: Array) -> Array:
        return jax.random.categorical(jax.random.fold_in(key, position), options / temperature)

    log_probs = (logits + offsets[..., None]).at[..., EOS].set(ended)
    tokens = jax.vmap(draw)(keys, log_probs)
    drawn = jnp.take_along_axis(log_probs, tokens[..., None], axis=-1)[..., 0]
    parents = jnp.broadcast_to(jnp.arange(tokens.shape[1]), tokens.shape)
    return Choice(jnp.where(tokens == EOS, -jnp.inf, drawn), parents, tokens, tokens == EOS)


def search(
    decoder: Decoder,
    caps: Int[Array, " batch"],
    *,
    beam: int,
    steps: int,
    alpha: Array | float = 1.0,
    nbest: Array | int = 1,
    rules: Rules = Rules(),  # noqa: B008  it is frozen
    sampling: tuple[Array, Array | float] | None = None,
) -> Hypotheses:
    """Finds outputs of at least one token and, with EOS, at most `caps` (which `steps` bounds).

    The first `nbest` are final. A row whose cap is 0 is padding. `sampling` is a random key for
    each sentence and a temperature; the beams are then independent samples.
    """
    choose: Callable[..., Choice] = (
        partial(sampled, sampling[0], sampling[1]) if sampling else most_probable
    )

    def advance(now: _Search) -> _Search:
        logits, state = decoder.step(now.state, now.last.tokens, now.last.parents, now.position)
        length = now.position + 1
        normalizer = jax.nn.logsumexp(logits, axis=-1)
        offsets = jnp.where(now.done[:, None], -jnp.inf, now.last.log_probs - normalizer)
        # transformers penalises logits in greedy search, and log-probabilities in a beam.
        logits = rules.applied(logits, now.written, now.position[None], (beam > 1) * normalizer)
        ended = jnp.where(length >= rules.shortest, logits[..., EOS] + offsets, -jnp.inf)
        going_on = jnp.where((length < caps)[:, None], offsets, -jnp.inf)
        choice = choose(logits.at[..., EOS].set(-jnp.inf), going_on, ended, now.position)
        if rules.opening is not None:
            opened = now.last._replace(tokens=jnp.full(shape, rules.opening))
            choice = jax.tree.map(partial(jnp.where, now.position == 0), opened, choice)

        scores = jnp.where(choice.ending, length_normalized(ended, length, alpha), -jnp.inf)
        finished = _best_of(now.finished, Hypotheses(now.written, scores))
        written = follow(now.written, choice.parents).at[..., now.position].set(choice.tokens)

        best_live = choice.log_probs.max(axis=1)
        outscored = finished.scores[:, -1] >= length_normalized(best_live, length, alpha)
        outscored |= rules.early_stopping & (finished.scores[:, -1] > -jnp.inf)
        unbeatable = finished.scores[:, nbest - 1] >= length_normalized(best_live, caps, alpha)
        return _Search(length, state, choice, written, finished, now.done | outscored | unbeatable)

    shape = (len(caps), beam)
    nothing = Hypotheses(jnp.full((*shape, steps), PAD), jnp.full(shape, -jnp.inf))
    # Identical beams would all make the same choices, so a search starts from one.
    roots = jnp.zeros(shape) if sampling else nothing.scores.at[:, 0].set(0)
    first = Choice(roots, jnp.zeros(shape, int), jnp.full(shape, BOS), jnp.zeros(shape, bool))
    start = _Search(jnp.array(0), decoder.state, first, nothing.tokens, nothing, caps == 0)
    return jax.lax.while_loop(
        lambda now: ~now.done.all() & (now.position < steps), advance, start
    ).finished


def _best_of(old: Hypotheses, new: Hypotheses) -> Hypotheses:
    both = jax.tree.map(lambda *parts: jnp.concatenate(parts, axis=1), old, new)
    scores, best = top_k(both.scores, old.scores.shape[1])
    return Hypotheses(follow(both.tokens, best), scores)
