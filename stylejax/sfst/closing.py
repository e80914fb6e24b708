"""The mark that closes a sentence. Nobody speaks it, and its cue lies beyond the n-gram's reach."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from stylejax.sfst.corpus import Corpus
from stylejax.sfst.tokens import END, bare

_LEAST_COUNT, _LEAST_SHARE = 5, 0.8


def learn_closing_marks(source: Corpus) -> dict[str, str]:
    """Maps a first word to the mark that nearly always closes its sentences: "could" to "?"."""
    last_tokens: dict[str, Counter[str]] = defaultdict(Counter)
    for sentence in source.sentences():
        last_tokens[_first_word(sentence)][sentence[-1]] += 1
    marks = {}
    for word, counts in last_tokens.items():
        ((token, count),) = counts.most_common(1)
        if _is_mark(token) and count >= max(_LEAST_COUNT, _LEAST_SHARE * counts.total()):
            marks[word] = token
    return marks


def with_closing_marks(tokens: Sequence[str], marks: Mapping[str, str]) -> list[str]:
    """Where a mark stands before an END, the sentence's first word may choose another."""
    result, start = list(tokens), 0
    for end, token in enumerate(tokens):
        if token == END:
            if end > start and _is_mark(tokens[end - 1]):
                result[end - 1] = marks.get(_first_word(tokens[start:end]), tokens[end - 1])
            start = end + 1
    return result


def _first_word(sentence: Sequence[str]) -> str:
    return next((bare(token).lower() for token in sentence if bare(token)[:1].isalnum()), "")


def _is_mark(token: str) -> bool:
    return bool(bare(token)) and not any(map(str.isalnum, token))
