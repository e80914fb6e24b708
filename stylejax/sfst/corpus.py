"""Sentences as one flat array, and the few array idioms that work on it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Int

from stylejax.sfst.tokens import END

Links = Int[np.ndarray, "2 links"]  # source and target positions in the flat arrays


@dataclass(frozen=True)
class Corpus:
    """One side of the pairs. Every sentence ends in END, whose id is 0."""

    vocabulary: list[str]
    ids: Int[np.ndarray, " tokens"]

    @classmethod
    def of(cls, sentences: Iterable[Sequence[str]], reserved: Sequence[str] = (END,)) -> "Corpus":
        tokens = list(chain.from_iterable(chain(sentence, (END,)) for sentence in sentences))
        index = {token: i for i, token in enumerate(dict.fromkeys(chain(reserved, tokens)))}
        return cls(list(index), np.fromiter(map(index.__getitem__, tokens), np.int32, len(tokens)))

    @cached_property
    def ends(self) -> Int[np.ndarray, " sentences"]:
        return np.flatnonzero(self.ids == 0)

    @cached_property
    def starts(self) -> Int[np.ndarray, " sentences"]:
        return np.append(0, self.ends[:-1] + 1)

    @cached_property
    def sentence(self) -> Int[np.ndarray, " tokens"]:
        return np.repeat(np.arange(len(self.ends)), self.ends - self.starts + 1)

    def sentences(self, names: Sequence | None = None) -> list[list]:
        """Without END; each token as its entry in `names`, by default its text."""
        tokens = np.array(names or self.vocabulary, object)[self.ids].tolist()
        return [tokens[start : end - 1] for start, end in pairwise([*self.starts, len(tokens)])]

    def permuted(self, order: Int[np.ndarray, " tokens"]) -> "Corpus":
        return replace(self, ids=self.ids[order])


class AlignedPairs(NamedTuple):
    """All that GIATI needs of the training pairs. A copied word has one id on both sides."""

    vocabulary: list[str]
    source: Int[np.ndarray, " tokens"]
    target: Int[np.ndarray, " target_tokens"]
    links: Links
    source_opens: Bool[np.ndarray, " tokens"]  # whether a token opens a phrase
    target_opens: Bool[np.ndarray, " target_tokens"]

    def sides(self) -> tuple[Corpus, Corpus]:
        return Corpus(self.vocabulary, self.source), Corpus(self.vocabulary, self.target)


def pair_ids(first: Int[np.ndarray, " n"], second: Int[np.ndarray, " n"]) -> Int[np.ndarray, " n"]:
    """Numbers the distinct pairs of non-negative values from 0, in sorted order."""
    keys = first.astype(np.int64) * (int(second.max(initial=0)) + 1) + second
    return np.unique(keys, return_inverse=True)[1]


def pair_counts(
    first: Int[np.ndarray, " n"], second: Int[np.ndarray, " n"]
) -> Int[np.ndarray, " n"]:
    """How often each element's pair occurs."""
    ids = pair_ids(first, second)
    return np.bincount(ids)[ids]


def first_occurrences(ids: Int[np.ndarray, " n"]) -> Int[np.ndarray, " distinct"]:
    return np.unique(ids, return_index=True)[1]


def run_offsets(opens: Bool[np.ndarray, " n"]) -> Int[np.ndarray, " n"]:
    """Each element's distance from the last one that opens a run."""
    positions = np.arange(len(opens))
    return positions - np.maximum.accumulate(np.where(opens, positions, 0))


def prefix_ids(
    values: Int[np.ndarray, " n"], opens: Bool[np.ndarray, " n"]
) -> Int[np.ndarray, " n"]:
    """Numbers from 1 the distinct sequences that lead from the start of a run to an element."""
    offsets = run_offsets(opens)
    ids = np.zeros(len(values), np.int64)
    by_offset = np.argsort(offsets, kind="stable")
    used = 0
    for here in np.split(by_offset, np.cumsum(np.bincount(offsets))[:-1]):
        before = np.where(opens[here], 0, ids[here - 1])
        ids[here] = used + 1 + pair_ids(before, values[here])
        used = ids[here].max(initial=0)
    return ids
