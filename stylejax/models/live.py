"""Spares a large model the work for beams that have ended or dropped out.

Compiled shapes are fixed, but the number of turns of a loop is not. Work that treats each beam
alone therefore goes through the live ones a chunk at a time.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Int

T = TypeVar("T")


class _Chunks(NamedTuple):
    sentences: Int[Array, "chunk row"]  # out of range where the last chunk is not full
    beams: Int[Array, "chunk row"]
    needed: Int[Array, ""]
    shape: tuple[int, ...]


_chunks: ContextVar[_Chunks | None] = ContextVar("chunks", default=None)


@contextmanager
def only(live: Bool[Array, "batch beam"] | None, rows: int = 0) -> Iterator[None]:
    """While this is traced, `on_live` takes so many `rows` at once. With 0 it takes all beams."""
    chunks = None
    if live is not None and 0 < rows < live.size:
        places = jnp.nonzero(live, size=live.size + -live.size % rows, fill_value=live.shape)
        sentences, beams = (each.reshape(-1, rows) for each in places)
        chunks = _Chunks(sentences, beams, -(-live.sum() // rows), live.shape)
    token = _chunks.set(chunks)
    try:
        yield
    finally:
        _chunks.reset(token)


def on_live(function: Callable[..., T], *arguments: Any) -> T:
    """`function(*arguments)` for the live beams, and zeros for the others.

    Arrays in and out are `[batch, beam, ...]`. One with a single beam stands for all of them.
    """
    if (chunks := _chunks.get()) is None:
        return function(*arguments)

    def of_chunk(number: Array | int) -> T:
        at = chunks.sentences[number, :, None], chunks.beams[number, :, None]
        return function(*jax.tree.map(lambda x: x.at[at].get(mode="clip"), arguments))

    def fill(number: Array, whole: T) -> T:
        at = chunks.sentences[number, :, None], chunks.beams[number, :, None]
        return jax.tree.map(lambda x, part: x.at[at].set(part), whole, traced_once(number))

    with only(None):
        traced_once = jax.jit(of_chunk)
        parts = traced_once.eval_shape(chunks.needed)
        zeros = jax.tree.map(lambda x: jnp.zeros(chunks.shape + x.shape[2:], x.dtype), parts)
        return jax.lax.fori_loop(jnp.zeros_like(chunks.needed), chunks.needed, fill, zeros)
