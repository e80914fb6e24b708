"""Keeps the device busy with later batches while the caller works on earlier ones."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from typing import TypeVar

import jax

Batch = TypeVar("Batch")
Result = TypeVar("Result")
Shape = TypeVar("Shape", bound=Hashable)


def overlapped(
    run: Callable[[Batch, Shape], Result], batches: Sequence[tuple[Batch, Shape]], threads: int
) -> Iterator[Result]:
    """The results of a jitted `run`, in order. A CPU runs calls from several threads at once."""
    if min(threads, len(batches)) <= 1:
        yield from [run(*batch) for batch in batches]  # JAX returns without waiting
        return
    compiling = {shape: Lock() for _, shape in batches}

    def finished(batch: tuple[Batch, Shape]) -> Result:
        with compiling[batch[1]]:  # or two threads would compile the same
            result = run(*batch)
        return jax.block_until_ready(result)

    pool = ThreadPoolExecutor(threads)
    try:
        yield from pool.map(finished, batches)
    finally:
        pool.shutdown(cancel_futures=True)
