"""Batches of like sentences for search, in few shapes, since each shape has to be compiled."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import jax
import numpy as np

from stylejax.runtime.devices import is_heavy

_SHORTEST = 16
_MOST_THREADS = 16


class Shape(NamedTuple):
    rows: int
    length: int


def live_chunk(beams: int, width: int) -> int:
    """How many live beams go through a model at once, or 0 for all beams, live or not."""
    return min(128, 16 * -(-beams // 64)) if is_heavy(width) else 0


def search_threads(width: int) -> int:
    """Batches at once. A small model's products are too short to share out among cores."""
    if jax.default_backend() != "cpu":
        return 1
    return 2 if is_heavy(width) else min(_MOST_THREADS, 1 + (os.cpu_count() or 1))


def search_batches(
    lengths: Sequence[int], beam: int, width: int, devices: int
) -> Iterator[tuple[list[int], Shape]]:
    """The indices of each batch, longest first, and the shape to pad them to.

    Lengths are powers of two, or halfway between two where that saves more than it costs. Smaller
    batches are for an input of few sentences, and for a few that are far longer than the rest.
    """
    if jax.default_backend() == "cpu":
        # A small model does best while it fits the cache; a large one needs rows for each weight.
        tokens, worth_compiling = 4096 * max(2, width // 256), 5e8
    else:
        tokens, worth_compiling = 65_536, 1e10
    order, ascending = np.argsort(lengths, kind="stable")[::-1].tolist(), np.sort(lengths)

    def between(low: int, high: int) -> int:
        return int(np.ptp(np.searchsorted(ascending, (low, high), side="right")))

    def padded(length: int) -> int:
        power = max(_SHORTEST, 1 << (length - 1).bit_length())
        halfway = 3 * power // 4
        pays = between(power // 2, halfway) * beam * width**2 >= worth_compiling
        return halfway if _SHORTEST < halfway >= length and pays else power

    first = 0
    while first < len(order):
        length = padded(lengths[order[first]])
        rows = max(1, tokens // (length * beam))
        is_rare = length > _SHORTEST and between(length // 2, length) <= rows * devices // 4
        if is_rare or len(order) <= rows * devices // 3:
            rows = 1 if len(order) <= devices else max(1, rows // 8)
        yield order[first : first + rows * devices], Shape(rows * devices, length)
        first += rows * devices
