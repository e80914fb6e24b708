"""Tokenised sentence pairs as flat arrays, mapped from disk."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from tempfile import TemporaryFile
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from stylejax.data.streams import chunked
from stylejax.data.symbols import PAD
from stylejax.data.vocabulary import Vocabulary


class Example(NamedTuple):
    source: str
    target: str
    tags: Sequence[int] = ()


def encode(
    examples: Sequence[Example], vocabulary: Vocabulary
) -> tuple[list[list[int]], list[list[int]]]:
    sources, targets, tags = zip(*examples, strict=True)
    return vocabulary.encode_sources(sources, tags), vocabulary.encode(targets)


def padded(lines: Sequence[Sequence[int]], rows: int, length: int) -> Int[np.ndarray, "row length"]:
    tokens = np.full((rows, length), PAD, np.int32)
    for row, line in zip(tokens, lines, strict=False):
        row[: len(line)] = line
    return tokens


@dataclass(frozen=True)
class TokenPairs:
    """Sources and targets in turn, end to end. Side 0 is the source and side 1 the target."""

    tokens: Int[np.ndarray, " token"]
    starts: Int[np.ndarray, "pair side"]
    lengths: Int[np.ndarray, "pair side"]

    @classmethod
    def write(cls, examples: Iterable[Example], vocabulary: Vocabulary) -> "TokenPairs":
        """The file is on this host's own disk and has no name, so it goes when the pairs do."""
        lengths = array("i")
        with TemporaryFile() as file:
            for chunk in chunked(examples, 10_000):
                encoded = list(chain.from_iterable(zip(*encode(chunk, vocabulary), strict=True)))
                file.write(array("i", chain.from_iterable(encoded)))
                lengths.extend(map(len, encoded))
            file.write(array("i", [PAD]))  # an empty file cannot be mapped
            file.flush()
            tokens = np.memmap(file, np.intc, "r")
        starts = np.cumsum(lengths, dtype=np.int64) - lengths
        return cls(tokens, starts.reshape(-1, 2), np.array(lengths, np.intc).reshape(-1, 2))

    def __len__(self) -> int:
        return len(self.lengths)

    def no_longer_than(self, limit: int) -> "TokenPairs":
        kept = self.lengths.max(axis=1) <= limit
        return TokenPairs(self.tokens, self.starts[kept], self.lengths[kept])

    def padded(
        self, pairs: Int[np.ndarray, " row"], length: int
    ) -> Int[np.ndarray, "row side length"]:
        offsets = np.arange(length)
        tokens = self.tokens.take(self.starts[pairs, :, None] + offsets, mode="clip")
        return np.where(offsets < self.lengths[pairs, :, None], tokens, PAD)
