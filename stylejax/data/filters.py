"""Which sentences and synthetic pairs are fit for pre-training."""

import math
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

import regex
from rapidfuzz.distance import Indel

from stylejax.data.words import words

Pair = tuple[str, str]
_NOT_WORDING = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
_URL_OR_QUESTION = regex.compile(r"https?://|www\.|\?")
_CLEAR_LOG_ODDS = 3.0


def wording(sentence: str) -> str:
    """What is left without case, spacing and punctuation, so that tokenised text matches too."""
    folded = unicodedata.normalize("NFKC", sentence).casefold()
    return _NOT_WORDING.sub("", folded) or "".join(folded.split())


def held_out_test(held_out: Iterable[str]) -> Callable[[str], bool]:
    banned = set(map(wording, held_out))
    return lambda sentence: wording(sentence) in banned


def suits_the_paper(sentence: str) -> bool:
    """The style paper's filter for raw text."""
    return 5 <= len(sentence.split()) <= 25 and not _URL_OR_QUESTION.search(sentence)


def similar_pairs(pairs: Iterable[Pair], least: float, tokenize: str) -> Iterator[Pair]:
    """Those with at least this share of their words in common, in order.

    A pair that strays further teaches a model to make things up.
    """
    for noisy, clean in pairs:
        sides = words(noisy.lower(), tokenize), words(clean.lower(), tokenize)
        if Indel.normalized_similarity(*sides) >= least:
            yield noisy, clean


def source_style_test(
    sources: Sequence[str], targets: Sequence[str], tokenize: str
) -> Callable[[str], bool]:
    """Whether a sentence is clearly more like the sources than the targets, by naive Bayes."""
    in_sources, in_targets = (
        Counter(word for line in side for word in set(words(line, tokenize)))
        for side in (sources, targets)
    )
    log_odds = {
        word: math.log((in_sources[word] + 1) / (in_targets[word] + 1))
        for word in in_sources | in_targets
    }

    def is_source_style(sentence: str) -> bool:
        evidence = math.fsum(log_odds.get(word, 0.0) for word in set(words(sentence, tokenize)))
        return evidence > _CLEAR_LOG_ODDS

    return is_source_style
