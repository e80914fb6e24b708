"""Batches of like sentences for search, in few shapes, since each shape has to be compiled."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import jax
import numpy as np

_SHORTEST = 16


class Shape(NamedTuple):
    rows: int
    length: int


def search_batches(
    lengths: Sequence[int], beam: int, width: int, devices: int
) -> Iterator[tuple[list[int], Shape]]:
    """The indices of each batch, longest first, and the shape to pad them to.

    Lengths are powers of two, or halfway between two where that saves more than it costs. Smaller
    batches are only for an input of few sentences.
    """
    if jax.default_backend() == "cpu":
        # A small model does best while it fits the cache; a large one needs rows for each weight.
        tokens, worth_compiling = 4096 * max(1, width // 256), 5e8
    else:
        tokens, worth_compiling = 65_536, 1e10
    order, ascending = np.argsort(lengths, kind="stable")[::-1].tolist(), np.sort(lengths)

    def padded(length: int) -> int:
        power = max(_SHORTEST, 1 << (length - 1).bit_length())
        halfway = 3 * power // 4
        low, high = np.searchsorted(ascending, (power // 2, halfway), side="right")
        pays = (high - low) * beam * width**2 >= worth_compiling
        return halfway if _SHORTEST < halfway >= length and pays else power

    first = 0
    while first < len(order):
        length = padded(lengths[order[first]])
        rows = max(1, tokens // (length * beam))
        if len(order) <= rows * devices // 3:
            rows = 1 if len(order) <= devices else max(1, rows // 8)
        yield order[first : first + rows * devices], Shape(rows * devices, length)
        first += rows * devices
