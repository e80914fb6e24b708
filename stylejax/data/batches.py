"""Batches by token count, in a few fixed shapes, as a function of seed and step."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from jaxtyping import ArrayLike, Int

from stylejax.data.symbols import PAD
from stylejax.data.tokens import TokenPairs

_LENGTHS = np.array([8, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024])
MAX_LENGTH = int(_LENGTHS[-1])


class Batch(NamedTuple):
    source: Int[ArrayLike, "batch source"]
    target: Int[ArrayLike, "batch target"]


def bucket_lengths(lengths: Int[np.ndarray, " pair"], most: int) -> tuple[int, ...]:
    """The padded lengths that waste least. Each costs a compilation, so it has to save 3%."""
    counts = np.bincount(np.searchsorted(_LENGTHS, lengths))
    *shorter, longest = _LENGTHS[: len(counts)].tolist()

    def cost(buckets: tuple[int, ...]) -> float:
        padded = np.take(buckets, np.searchsorted(buckets, _LENGTHS[: len(counts)]))
        return float(padded @ counts) * 1.03 ** len(buckets)

    choices = (choice for size in range(most) for choice in combinations(shorter, size))
    return min(((*choice, longest) for choice in choices), key=cost)


class Batches:
    """`batches[step]` for any step. An epoch shows each pair of each corpus once.

    List a corpus several times to give it more weight. The last batch of a bucket is filled up
    with rows of padding.
    """

    def __init__(
        self,
        corpora: Sequence[TokenPairs],
        tokens: int,
        seed: int,
        buckets: Sequence[int],
    ) -> None:
        self._corpora, self._seed = corpora, seed
        self._firsts = np.cumsum([0, *map(len, corpora)])
        bucket_of = np.searchsorted(buckets, pair_lengths(corpora))
        self._members = [np.flatnonzero(bucket_of == number) for number in range(len(buckets))]
        self._shapes = [(-(-tokens // n), n) for n in buckets]
        self._slots = [
            (bucket, first)
            for bucket, (rows, _) in enumerate(self._shapes)
            for first in range(0, len(self._members[bucket]), rows)
        ]
        self._shuffle(0)

    def __len__(self) -> int:
        """Steps in an epoch."""
        return len(self._slots)

    def __getitem__(self, step: int) -> Batch:
        epoch, place = divmod(step, len(self))
        if epoch != self._epoch:
            self._shuffle(epoch)
        bucket, first = self._slots[self._slot_order[place]]
        rows, length = self._shapes[bucket]
        pairs = self._shuffled[bucket][first : first + rows]
        owners = np.searchsorted(self._firsts, pairs, side="right") - 1
        tokens = np.full((rows, 2, length), PAD, np.int32)
        for owner in np.unique(owners):
            own = np.flatnonzero(owners == owner)
            tokens[own] = self._corpora[owner].padded(pairs[own] - self._firsts[owner], length)
        return Batch(source=tokens[:, 0], target=tokens[:, 1])

    def _shuffle(self, epoch: int) -> None:
        random = np.random.default_rng([self._seed, epoch])
        self._epoch = epoch
        self._shuffled = [random.permutation(members) for members in self._members]
        self._slot_order = random.permutation(len(self._slots))


def pair_lengths(corpora: Sequence[TokenPairs]) -> Int[np.ndarray, " pair"]:
    """The longer side of each pair."""
    return np.concatenate([corpus.lengths.max(axis=1) for corpus in corpora])
