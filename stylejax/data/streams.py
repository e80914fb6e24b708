"""Chunks and samples of more items than need fit in memory."""

import random
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def chunked(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk


def sample(items: Iterable[T], size: int, seed: int) -> list[T]:
    """A uniform sample of a stream, or all of it in order if it is no longer."""
    kept: list[T] = []
    generator = random.Random(seed)
    for seen, item in enumerate(items):
        if seen < size:
            kept.append(item)
        elif (place := generator.randrange(seen + 1)) < size:
            kept[place] = item
    return kept
