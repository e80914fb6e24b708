"""Tokenised sentence pairs as flat arrays, mapped from disk."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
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
    def write(
        cls, folder: Path, examples: Iterable[Example], vocabulary: Vocabulary
    ) -> "TokenPairs":
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "tokens").open("wb") as tokens, (folder / "lengths").open("wb") as lengths:
            for chunk in chunked(examples, 10_000):
                encoded = list(chain.from_iterable(zip(*encode(chunk, vocabulary), strict=True)))
                tokens.write(np.fromiter(chain.from_iterable(encoded), "<i4").tobytes())
                lengths.write(np.fromiter(map(len, encoded), "<i4").tobytes())
        return cls.open(folder)

    @classmethod
    def open(cls, folder: Path) -> "TokenPairs":
        lengths = np.fromfile(folder / "lengths", "<i4")
        starts = np.cumsum(lengths, dtype=np.int64) - lengths
        # An empty file cannot be mapped.
        tokens = np.memmap(folder / "tokens", "<i4", "r") if len(lengths) else lengths
        return cls(tokens, starts.reshape(-1, 2), lengths.reshape(-1, 2))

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
