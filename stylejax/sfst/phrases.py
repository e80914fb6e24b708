"""Linguistic phrases: words of one syntactic function, grouped while the group is frequent."""

from collections.abc import Iterable, Sequence

import numpy as np
from jaxtyping import Bool, Int

from stylejax.sfst.corpus import Corpus, first_occurrences, pair_ids, prefix_ids
from stylejax.sfst.parse import Parse
from stylejax.sfst.tokens import bare, covering_words


def find_phrases(
    corpus: Corpus, parses: Sequence[Parse] | None, threshold: int
) -> Bool[np.ndarray, " tokens"]:
    """Which tokens open a phrase. Without parses, each token is one.

    A group takes in a neighbour that depends on it once that neighbour has taken in all its own
    dependents, if the joined words occur so `threshold` times. This repeats until nothing joins.
    """
    opens = np.ones(len(corpus.ids), bool)
    if parses is None:
        return opens
    heads = _token_heads(corpus, parses)
    while True:
        group = np.cumsum(opens) - 1
        leaving = (heads >= 0) & (group[heads] != group)
        parent = np.full(group[-1] + 1, -1)
        parent[group[leaving]] = group[heads[leaving]]
        index = np.arange(len(parent))
        complete = ~np.isin(index, parent)
        # Entry g of these is about joining groups g and g + 1.
        from_left = (complete & (parent == index + 1))[:-1]
        from_right = (complete & (parent == index - 1))[1:]
        names = prefix_ids(corpus.ids, opens)[np.append(opens[1:], True)]
        joined, related = pair_ids(names[:-1], names[1:]), from_left | from_right
        joins = related & (np.bincount(joined, related)[joined] >= threshold)
        joins[1:] &= ~joins[:-1]  # one neighbour at a time, the left one first
        if not joins.any():
            return opens
        opens[np.flatnonzero(opens)[1:][joins]] = False


def _token_heads(corpus: Corpus, parses: Sequence[Parse]) -> Int[np.ndarray, " tokens"]:
    """Heads as corpus positions. Punctuation and marks stay out of the tree."""
    heads = np.full(len(corpus.ids), -1)
    for start, tokens, parse in zip(corpus.starts, corpus.sentences(), parses, strict=True):
        covering = covering_words(tokens, parse.forms)
        lettered = [i for i, token in enumerate(tokens) if bare(token)[:1].isalnum()]
        last_token = {covering[i]: i for i in lettered}
        for i in lettered:
            own = last_token[covering[i]]
            head = own if own != i else last_token.get(parse.heads[covering[i]])
            if head is not None:
                heads[start + i] = start + head
    return heads


def inventory(corpus: Corpus, opens: Bool[np.ndarray, " tokens"]) -> list[list[str]]:
    """The distinct phrases of more than one token, in lower case."""
    starts, lasts = np.flatnonzero(opens), np.flatnonzero(np.append(opens[1:], True))
    distinct = first_occurrences(prefix_ids(corpus.ids, opens)[lasts])
    spans = zip(starts[distinct], lasts[distinct] + 1, strict=True)
    text = [bare(token).lower() for token in corpus.vocabulary]
    return [[text[i] for i in corpus.ids[start:stop]] for start, stop in spans if stop - start > 1]


def longest_matches(
    sentences: Iterable[Sequence[str]], phrases: Iterable[Sequence[str]]
) -> list[list[str]]:
    """Each sentence in phrases, without a parser. For statistics: the search tries every way."""
    known = set(map(tuple, phrases))
    longest = max(map(len, known), default=1)
    results = []
    for tokens in sentences:
        units, start = [], 0
        while start < len(tokens):
            sizes = (n for n in range(longest, 1, -1) if tuple(tokens[start : start + n]) in known)
            stop = start + next(sizes, 1)
            units.append(" ".join(tokens[start:stop]))
            start = stop
        results.append(units)
    return results
