"""What a word is, for metrics, filters and the transducer."""

from collections.abc import Iterable
from itertools import islice

import regex

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー]"
_LETTERS = r"[\p{L}\p{M}\p{N}_]+"
_JOINER = r"(?:['’-]|(?<=\d)[.,](?=\d))"  # don't, well-known, 3.14

# Keyed by sacrebleu's name for the nearest tokeniser. \X keeps an emoji sequence whole.
_WORD_PATTERNS = {
    "13a": regex.compile(rf"\s*(?:{_LETTERS}(?:{_JOINER}{_LETTERS})*|(?=\S)\X)"),
    "none": regex.compile(r"\s*\S+"),
    "char": regex.compile(r"\s*(?=\S)\X"),
}
TOKENIZERS = tuple(_WORD_PATTERNS)


def spaced_words(line: str, tokenize: str) -> list[str]:
    """Each word with the white space before it, so that joining them gives `line.rstrip()`."""
    return _WORD_PATTERNS[tokenize].findall(line.rstrip())


def words(line: str, tokenize: str) -> list[str]:
    return [word.lstrip() for word in spaced_words(line, tokenize)]


def detect_tokenize(lines: Iterable[str]) -> str:
    """Characters for text that is mostly in a script without spaces, and 13a for the rest."""
    sample = "".join(islice(lines, 2000))
    unspaced = len(regex.findall(UNSPACED, sample))
    return "char" if unspaced > 0.3 * len(regex.findall(r"\p{L}", sample)) else "13a"
