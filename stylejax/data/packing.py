"""Several texts to a row, so that an encoder sees one shape and hardly any padding."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import ArrayLike, Int

_OPEN_ROWS = 64  # how far back a text looks for room


class Encoded(NamedTuple):
    tokens: list[int]
    first_side: int  # how many of them belong to the first text of a pair


class Rows(NamedTuple):
    tokens: Int[ArrayLike, "row length"]
    positions: Int[ArrayLike, "row length"]  # within the text
    sides: Int[ArrayLike, "row length"]
    texts: Int[ArrayLike, "row length"]  # each token's text, counted from 1; 0 is padding


class Packing:
    """Puts each text into the first recent row that has room. None may exceed `length`."""

    def __init__(self, texts: Sequence[Encoded], length: int, order: Sequence[int]) -> None:
        self._texts, self._length = texts, length
        self._members: list[list[int]] = []
        room: list[int] = []
        for text in order:
            size, recent = len(texts[text].tokens), range(len(room))[-_OPEN_ROWS:]
            row = next((row for row in recent if room[row] >= size), len(room))
            if row == len(room):
                room.append(length)
                self._members.append([])
            room[row] -= size
            self._members[row].append(text)

    def __len__(self) -> int:
        return len(self._members)

    def rows(self, chosen: Sequence[int], count: int) -> Rows:
        """The chosen rows, and rows of padding to make up `count`."""
        tokens, positions, sides, texts = np.zeros((4, count, self._length), np.int32)
        for row, number in enumerate(chosen):
            start = 0
            for text in self._members[number]:
                ids, first_side = self._texts[text]
                place, own = (row, slice(start, start + len(ids))), np.arange(len(ids))
                tokens[place], positions[place] = ids, own
                sides[place], texts[place] = own >= first_side, text + 1
                start += len(ids)
        return Rows(tokens, positions, sides, texts)


class PackedBatches:
    """`batches[step]` for any step. An epoch shows each text once."""

    def __init__(self, texts: Sequence[Encoded], length: int, rows: int, seed: int) -> None:
        order = np.random.default_rng(seed).permutation(len(texts)).tolist()
        self._packing, self._rows, self._seed = Packing(texts, length, order), rows, seed

    def __len__(self) -> int:
        """Steps in an epoch."""
        return -(-len(self._packing) // self._rows)

    def __getitem__(self, step: int) -> Rows:
        epoch, place = divmod(step, len(self))
        order = np.random.default_rng([self._seed, epoch]).permutation(len(self._packing))
        return self._packing.rows(order[place :: len(self)].tolist(), self._rows)
