"""A learned pre-ordering: the source takes the target's word order before the transducer reads it.

A linear model scores, for every two tokens, whether their translations swap. The new order is the
binary tree of straight and inverted spans that agrees best with those scores, so a phrase can move
any distance. Within a group, sentences have one length and lie along the last axis.
"""

import zlib
from collections.abc import Iterator, Sequence

import numpy as np
from jaxtyping import Bool, Float, Int

from stylejax.sfst.arcs import scramble
from stylejax.sfst.corpus import Corpus, Links, run_offsets
from stylejax.sfst.tokens import bare

_BITS = 20  # of a feature's hash
_WINDOW = 48  # tokens; a longer sentence is reordered piece by piece
_SEARCH_PAIRS, _TRAINING_PAIRS = 1 << 16, 1 << 12  # pairs of tokens in a group
_EPOCHS, _RATE = 3, 0.1
_LEAST_GAIN = 0.1  # share of held-out crossings that the model has to undo

# What a feature sees of the left token and of the right one: its word (w) or ending (e), and the
# ending of the token before (<) or after (>) it. The word after it is n, the word before it p.
_TEMPLATES = (
    ("w", "w"), ("w", "e"), ("e", "w"), ("e<", "e"), ("e>", "e"), ("e", "e<"), ("e", "e>"),
    ("e<", "e>"), ("e>", "e<"), ("pwn", ""), ("", "pwn"),
    ("pw", ""), ("", "wn"), ("wn", ""), ("", "pw"),
)  # fmt: skip
# These also see how far apart the tokens are and whether punctuation lies between them.
_GAP_TEMPLATES = (("w", ""), ("", "w"), ("e", "e"), ("<", "<"), (">", ">"))

Weights = Float[np.ndarray, " features"]
Group = Int[np.ndarray, "length sentences"]  # positions in the corpus
NO_REORDERING: Weights = np.zeros(0, np.float32)


class _Features:
    def __init__(self, corpus: Corpus) -> None:
        words = _hashes(corpus.vocabulary)[corpus.ids]
        endings = _hashes([_ending(token) for token in corpus.vocabulary])[corpus.ids]
        views = {"w": words, "p": np.roll(words, 1), "n": np.roll(words, -1)}
        views |= {"e": endings, "<": np.roll(endings, 1), ">": np.roll(endings, -1)}
        templates = _TEMPLATES + _GAP_TEMPLATES
        combined = {}
        for name in {name for template in templates for name in template}:
            combined[name] = np.zeros_like(words)
            for view in name:
                combined[name] = scramble(combined[name], views[view])
        salts = _hashes([f"{side}{k}" for side in range(2) for k in range(len(templates))]) | 1
        names = [template[side] for side in range(2) for template in templates]
        halves = [(combined[name] + salt) * salt for name, salt in zip(names, salts, strict=True)]
        self.left, self.right = np.split((np.stack(halves) >> (32 - _BITS)).view(np.int32), 2)
        is_sign = np.array([not bare(token)[:1].isalnum() for token in corpus.vocabulary])
        self.signs = np.cumsum(is_sign[corpus.ids], dtype=np.int32)

    def of(self, group: Group) -> Int[np.ndarray, "templates pairs sentences"]:
        i, j = np.triu_indices(len(group), 1)
        features = self.left[:, group].take(i, axis=1)
        features ^= self.right[:, group].take(j, axis=1)
        signs = self.signs[group]
        distance = np.searchsorted([1, 2, 3, 5, 8, 13], j - i).astype(np.int32)
        features[len(_TEMPLATES) :] ^= 2 * distance[:, None] + (signs[j - 1] > signs[i])
        return features


def learn_reordering(source: Corpus, links: Links) -> tuple[Weights, float]:
    """The weights, none unless they help, and the share of held-out crossings that they undo."""
    features, goal = _Features(source), _target_positions(len(source.ids), links)
    held_out = source.sentence % 10 == 9
    weights = np.zeros(1 << _BITS, np.float32)
    squares = np.ones_like(weights)
    _fit(weights, squares, features, goal, list(_groups(source, ~held_out, _TRAINING_PAIRS)))
    groups = list(_groups(source, held_out, _TRAINING_PAIRS))
    before = sum(_swaps(goal[group]).sum() for group in groups)
    after = sum(_swaps(goal[_reordered(group, features, weights)]).sum() for group in groups)
    gain = float((before - after) / max(before, 1))
    if gain < _LEAST_GAIN:
        return NO_REORDERING, gain
    _fit(weights, squares, features, goal, groups)
    return weights, gain


def new_order(source: Corpus, weights: Weights) -> Int[np.ndarray, " tokens"]:
    """For each position, the token that moves there."""
    order = np.arange(len(source.ids))
    if len(weights):
        features = _Features(source)
        for group in _groups(source, np.ones(len(order), bool), _SEARCH_PAIRS):
            order[group] = _reordered(group, features, weights)
    return order


def _hashes(texts: Sequence[str]) -> np.ndarray:
    return np.array([zlib.crc32(text.encode(errors="surrogatepass")) for text in texts], np.uint32)


def _ending(token: str) -> str:
    """Stands in for a part of speech: a short word whole, of a longer one the last letters."""
    return token if len(token) <= 3 else "A" if token[0].isupper() else "-" + token[-2:]


def _target_positions(tokens: int, links: Links) -> Float[np.ndarray, " tokens"]:
    """The mean position of a token's translation. An unaligned token goes with the next one."""
    counts = np.bincount(links[0], minlength=tokens)
    aligned = np.flatnonzero(counts)
    means = np.bincount(links[0], links[1])[aligned] / counts[aligned]
    return means[np.searchsorted(aligned, np.arange(tokens))]


def _swaps(goal: Float[np.ndarray, "length sentences"]) -> Bool[np.ndarray, "pairs sentences"]:
    i, j = np.triu_indices(len(goal), 1)
    return goal[i] > goal[j]


def _groups(source: Corpus, wanted: Bool[np.ndarray, " tokens"], pairs: int) -> Iterator[Group]:
    """Sentences, without END, by length and about `pairs` pairs of tokens at a time."""
    is_end = source.ids == 0
    opens = run_offsets(np.roll(is_end, 1)) % _WINDOW == 0
    starts = np.flatnonzero(opens | is_end)
    lengths = np.diff(starts, append=len(opens)) * wanted[starts]
    for length in np.unique(lengths[lengths > 1]):
        group = starts[lengths == length] + np.arange(length)[:, None]
        size = max(1, 2 * pairs // length**2)
        yield from np.split(group, range(size, group.shape[1], size), axis=1)


def _fit(
    weights: Weights,
    squares: Weights,
    features: _Features,
    goal: Float[np.ndarray, " tokens"],
    groups: list[Group],
) -> None:
    """Logistic regression by AdaGrad, in place."""
    random = np.random.default_rng(0)
    for _ in range(_EPOCHS):
        for index in random.permutation(len(groups)):
            active = features.of(groups[index])
            errors = _swaps(goal[groups[index]]) - (1 + _gains(active, weights)) / 2
            wrong = np.abs(errors) > 0.02
            active, errors = active[:, wrong].ravel(), np.tile(errors[wrong], len(active))
            gradient = np.zeros_like(weights)
            np.add.at(gradient, active, errors)
            gradient = gradient[active]
            squares[active] += gradient**2
            weights[active] += _RATE * gradient / np.sqrt(squares[active])


def _gains(
    active: Int[np.ndarray, "templates pairs sentences"], weights: Weights
) -> Float[np.ndarray, "pairs sentences"]:
    """P(swapped) - P(in order): the crossings that swapping a pair is expected to save."""
    return np.tanh(sum(weights.take(template) for template in active) / 2)


def _reordered(group: Group, features: _Features, weights: Weights) -> Group:
    gains = _gains(features.of(group), weights)
    moving = (gains > 0).any(axis=0)
    square = np.zeros((len(group), len(group), moving.sum()), np.float32)
    square[np.triu_indices(len(group), 1)] = gains[:, moving]
    result = group.copy()
    result[:, moving] = group[0, moving] + best_permutation(square)
    return result


def best_permutation(
    gains: Float[np.ndarray, "length length sentences"],
) -> Int[np.ndarray, "length sentences"]:
    """The tree order with the most gain, where `gains[i, j]` is won if j comes before i (CKY)."""
    length, _, count = gains.shape
    sums = np.zeros((length + 1, length + 1, count), np.float32)
    sums[1:, 1:] = gains.cumsum(axis=0).cumsum(axis=1)
    best = np.zeros_like(sums)
    splits = np.zeros(sums.shape, np.int16)

    def inversion(
        start: np.ndarray, split: np.ndarray, stop: np.ndarray, *rest: np.ndarray
    ) -> np.ndarray:
        corners = [sums[row, column, *rest] for row in (split, start) for column in (stop, split)]
        return corners[0] - corners[1] - corners[2] + corners[3]

    for width in range(2, length + 1):
        start = np.arange(length - width + 1)
        split, stop = start + np.arange(1, width)[:, None], start + width
        totals = best[start, split] + best[split, stop] + inversion(start, split, stop).clip(0)
        best[start, stop], splits[start, stop] = (
            totals.max(0),
            start[:, None] + 1 + totals.argmax(0),
        )

    # Every token walks down the tree, and moves past the sibling span at each inverted node.
    token, sentence = np.indices((length, count))
    start, stop, position = np.zeros_like(token), np.full_like(token, length), token.copy()
    while (open_ := best[start, stop, sentence] > 0).any():
        split = np.where(open_, splits[start, stop, sentence], start)
        is_left = token < split
        inverted = open_ & (inversion(start, split, stop, sentence) > 0)
        position += inverted * np.where(is_left, stop - split, start - split)
        start, stop = np.where(is_left, start, split), np.where(is_left, split, stop)
    return np.argsort(position, axis=0)
