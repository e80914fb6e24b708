"""Unknown words: they pass through, respelled where the pairs teach a change of ending.

Rare training words stand in for them, so the n-gram learns what happens around a name or a number.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
from rapidfuzz.distance import Prefix

from stylejax.sfst.label import Segments
from stylejax.sfst.tokens import COPY, RESPELLED, UNKNOWN

CLASSES = tuple(UNKNOWN + name for name in ("word", "name", "number", "sign", "respelled"))
NAME = CLASSES[1]
LETTERED_CLASSES = (*CLASSES[:2], CLASSES[-1])

_RARE = 2  # occurrences
_LEAD = 2  # distinct words
_LONGEST_ENDING, _SHORTEST_STEM = 5, 2

Endings = Mapping[str, str]


def learn_endings(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Maps an ending to what most words with that ending turn it into, such as -eth to -s."""
    votes: dict[str, Counter[str | None]] = defaultdict(Counter)
    for word, output in sorted(set(pairs)):
        shared = Prefix.similarity(word, output)
        for cut in _cuts(word) if shared >= _SHORTEST_STEM else ():
            votes[word[cut:]][output[cut:] if cut <= shared else None] += 1
    endings: dict[str, str] = {}
    for ending in sorted(votes, key=len):
        ((change, count),) = votes[ending].most_common(1)
        inherited = respell("xx" + ending, endings)[2:]
        # An ending needs a clear lead over what its shorter endings already say.
        if change is not None and count >= votes[ending][inherited] + _LEAD:
            endings[ending] = change
    return endings


def _cuts(word: str) -> range:
    """Where an ending may start, longest first. Names and numbers have none."""
    if not (word.isalpha() and word.islower()):
        return range(0)
    return range(max(_SHORTEST_STEM, len(word) - _LONGEST_ENDING), len(word))


def respell(word: str, endings: Endings) -> str:
    for cut in _cuts(word):
        if word[cut:] in endings:
            return word[:cut] + endings[word[cut:]]
    return word


def word_class(word: str, endings: Endings) -> str:
    plain, name, number, sign, respelled = CLASSES
    if any(map(str.isdigit, word)):
        return number
    if not word[:1].isalpha():
        return sign
    if word[0].isupper():
        return name
    return plain if respell(word, endings) == word else respelled


def word_pairs(segments: Segments, vocabulary: list[str]) -> list[tuple[str, str]]:
    """The distinct linked words."""
    ids = np.stack([segments.source[segments.links[0]], segments.target[segments.links[1]]])
    return [(vocabulary[s], vocabulary[t]) for s, t in np.unique(ids, axis=1).T]


def with_classes(segments: Segments, vocabulary: list[str], endings: Endings) -> Segments:
    """Forgets the rare words that would come out right if they were unknown."""
    index = {word: i for i, word in enumerate(vocabulary)}
    guesses = np.array([index.get(respell(word, endings), -1) for word in vocabulary])
    classes = np.array([index[word_class(word, endings)] for word in vocabulary])
    source, target = segments.source, segments.target.copy()
    left, right = segments.links
    guessed = (guesses[source[left]] == target[right]) & (segments.opens & segments.closes)[left]
    counts = np.bincount(source, minlength=len(vocabulary))
    hits = np.bincount(source[np.unique(left[guessed])], minlength=len(vocabulary))
    forgotten = (hits == counts) & (counts <= _RARE)
    forgotten[0] = False
    left, right = segments.links[:, guessed & forgotten[source[left]]]
    target[right] = np.where(source[left] == target[right], index[COPY], index[RESPELLED])
    return replace(
        segments, source=np.where(forgotten[source], classes[source], source), target=target
    )


def copy_fallbacks(segments: Segments, vocabulary: list[str], monolingual: bool) -> Segments:
    """Lets a word be copied if it has no other way out, and in a rewrite lets every word."""
    words = np.unique(segments.source)
    if not monolingual:
        words = np.setdiff1d(words, segments.source[segments.opens & segments.closes])
    classes = [vocabulary.index(name) for name in CLASSES]
    words = np.union1d(words[words > 0], classes)
    outputs = np.where(np.isin(words, classes), vocabulary.index(COPY), words)
    return Segments.of_words(words, outputs, np.arange(len(words)))
