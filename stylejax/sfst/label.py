"""GIATI's labelling: a pair becomes one string of extended symbols.

A segment is the smallest run of source tokens whose translation is a run of the target. Its last
token carries that output; the tokens before it are pending and write nothing.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from jaxtyping import Bool, Int

from stylejax.sfst.corpus import Corpus, Links, pair_counts, pair_ids, prefix_ids


@dataclass(frozen=True)
class Segments:
    source: Int[np.ndarray, " tokens"]
    opens: Bool[np.ndarray, " tokens"]
    target: Int[np.ndarray, " target_tokens"]
    owner: Int[np.ndarray, " target_tokens"]  # the segment that writes the token; ascending
    links: Links
    isolated: Bool[np.ndarray, " segments"]  # outside any sentence: seen by the unigram alone

    def __add__(self, other: "Segments") -> "Segments":
        shift = np.array([[len(self.source)], [len(self.target)]])
        return Segments(
            np.append(self.source, other.source),
            np.append(self.opens, other.opens),
            np.append(self.target, other.target),
            np.append(self.owner, other.owner + len(self.isolated)),
            np.hstack([self.links, other.links + shift]),
            np.append(self.isolated, other.isolated),
        )

    @classmethod
    def of_words(
        cls,
        source: Int[np.ndarray, " words"],
        target: Int[np.ndarray, " target_tokens"],
        owner: Int[np.ndarray, " target_tokens"],
    ) -> "Segments":
        """Isolated segments of one source word each."""
        every = np.ones(len(source), bool)
        return cls(source, every, target, owner, np.stack([owner, np.arange(len(owner))]), every)

    @cached_property
    def segment(self) -> Int[np.ndarray, " tokens"]:
        return np.cumsum(self.opens) - 1

    @cached_property
    def closes(self) -> Bool[np.ndarray, " tokens"]:
        return np.append(self.opens[1:], True)

    @cached_property
    def output_bounds(self) -> Int[np.ndarray, " segments+1"]:
        return np.searchsorted(self.owner, np.arange(len(self.isolated) + 1))

    @cached_property
    def read(self) -> Int[np.ndarray, " tokens"]:
        """Names what the token's segment has read, the token included."""
        return prefix_ids(self.source, self.opens)

    @cached_property
    def outputs(self) -> Int[np.ndarray, " segments"]:
        """Names what the segment writes; 0 for nothing."""
        written = prefix_ids(self.target, np.diff(self.owner, prepend=-1) > 0)
        outputs = np.zeros(len(self.isolated), np.int64)
        last = np.diff(self.owner, append=-1) != 0
        outputs[self.owner[last]] = written[last]
        return outputs

    @cached_property
    def symbols(self) -> Int[np.ndarray, " tokens"]:
        return pair_ids(self.read, np.where(self.closes, 1 + self.outputs[self.segment], 0))


def label(source: Corpus, target: Corpus, links: Links, longest: int) -> Segments:
    links = _without_long_crossings(links, len(source.ids), longest)
    opens = segment_openings(links, len(source.ids))
    owner = _owners(source, target, links, opens)
    return Segments(source.ids, opens, target.ids, owner, links, np.zeros(opens.sum(), bool))


def in_phrases(
    words: Segments,
    source_opens: Bool[np.ndarray, " tokens"],
    target_opens: Bool[np.ndarray, " target_tokens"],
) -> Segments:
    """Each pair twice: in segments that split no phrase, and in words, for unseen phrases."""
    stays = source_opens[words.opens] & target_opens[words.output_bounds[:-1]]
    joined = replace(
        words,
        opens=words.opens & stays[words.segment],
        owner=np.cumsum(stays)[words.owner] - 1,
        isolated=words.isolated[stays],
    )
    return joined + words


def segment_openings(links: Links, tokens: int) -> Bool[np.ndarray, " tokens"]:
    """A segment opens wherever all earlier links point before all later ones."""
    first, last = np.full(tokens, np.iinfo(np.int64).max), np.full(tokens, -1)
    np.minimum.at(first, *links)
    np.maximum.at(last, *links)
    before, after = np.maximum.accumulate(last), np.minimum.accumulate(first[::-1])[::-1]
    return np.append(True, before[:-1] < after[1:])


def _without_long_crossings(links: Links, tokens: int, longest: int) -> Links:
    """A long segment never recurs, so it loses its most displaced links until it falls apart."""
    links = links[:, np.lexsort(links[::-1])]
    keep = np.ones(links.shape[1], bool)
    suspects = np.arange(links.shape[1])
    while len(suspects):
        segment = np.cumsum(segment_openings(links[:, suspects], tokens)) - 1
        suspects = suspects[np.bincount(segment)[segment[links[0, suspects]]] > longest]
        group = segment[links[0, suspects]]
        target_rank = np.argsort(np.argsort(links[1, suspects], kind="stable"))
        displacement = np.abs(target_rank - np.arange(len(suspects)))
        worst = np.lexsort((displacement, group))[np.diff(group, append=-1) != 0]
        keep[suspects[worst]] = False
        suspects = np.delete(suspects, worst)
    return links[:, keep]


def _owners(
    source: Corpus, target: Corpus, links: Links, opens: Bool[np.ndarray, " tokens"]
) -> Int[np.ndarray, " target_tokens"]:
    """An unaligned target token replaces unaligned source tokens or else joins a neighbour."""
    segment = np.cumsum(opens) - 1
    aligned = np.full(len(target.ids), -1)
    aligned[links[1]] = segment[links[0]]
    before = np.maximum.accumulate(aligned)
    after = np.minimum.accumulate(np.where(aligned < 0, segment[-1], aligned)[::-1])[::-1]
    free = np.flatnonzero(aligned < 0)
    before, after, owner = before[free], after[free], aligned

    # The whole run of unaligned tokens goes to the side with which it is seen more often.
    run_opens = np.diff(free, prepend=-2) > 1
    run_closes = np.diff(free, append=-2) != 1
    run = np.cumsum(run_opens) - 1
    runs = prefix_ids(target.ids[free], run_opens)[run_closes]
    left = source.ids[np.append(opens[1:], True)][before[run_opens]]
    right = source.ids[opens][after[run_opens]]
    leans_left = pair_counts(runs, left) > pair_counts(runs, right)
    leans_left = (leans_left & (left != 0)) | (right == 0)
    neighbour = np.where(leans_left[run], before, after)
    owner[free] = np.where(after - before > 1, after - 1, neighbour)
    return owner


def word_fallbacks(segments: Segments, links: Links) -> Segments:
    """Words that never form a segment alone, each with the target tokens that it is linked to."""
    alone = np.isin(segments.source, segments.source[segments.opens & segments.closes])
    links = links[:, ~alone[links[0]]]
    links = links[:, np.lexsort(links[::-1])]
    positions, owner = np.unique(links[0], return_inverse=True)
    return Segments.of_words(segments.source[positions], segments.target[links[1]], owner)
