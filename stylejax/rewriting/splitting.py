"""Cutting text into pieces like those that a model was trained on.

Pieces keep their white space, so joining them gives the text back.
"""

from itertools import pairwise

import regex

from stylejax.data.forms import LINE_BREAK
from stylejax.data.words import UNSPACED

_INNER_FULL_STOP = regex.compile(r"[\p{Sentence_Terminal}…].")
_LETTER = regex.compile(r"\p{L}")

# Places to cut a sentence that is too long, best first. A cut falls at the end of a match.
_CUTS = [
    regex.compile(pattern)
    for pattern in (
        r"[.!?;:][\"'”’)]*\s++(?=\S)|[。！？；：][」』）]?(?=[^\p{P}\s])",
        r"[,—–]\s++(?=\S)|[、，](?=[^\p{P}\s])",
        r"(?<=\S)\s++(?=\S)",
        rf"(?={UNSPACED})\X(?=[^\p{{P}}\s])|\S(?={UNSPACED})(?!\p{{M}})",
    )
]


def split(text: str, max_characters: int, max_sentences: int) -> list[str]:
    """Text is cut at line breaks, and a line only if it is too long or has too many sentences.

    A piece that is still too long is a single word.
    """
    pieces = []
    for line in _cut_at(text, [match.end() for match in LINE_BREAK.finditer(text)]):
        sentences = split_sentences(line)
        if len(sentences) <= max_sentences and len(line.strip()) <= max_characters:
            pieces.append(line)
        else:
            pieces += [piece for text in sentences for piece in _halve(text, max_characters)]
    return pieces


def split_sentences(line: str) -> list[str]:
    if not _INNER_FULL_STOP.search(line):
        return [line]
    import sentencex

    # Its English rules differ from the others mainly in abbreviations. It refuses lone surrogates.
    boundaries = sentencex.get_sentence_boundaries("en", line.encode(errors="replace").decode())
    cuts = []
    has_words = False
    for boundary in boundaries:
        start = boundary["start_index"]
        # A list number or an emoji is not a sentence, and a "?" inside a URL ends none.
        if _LETTER.search(boundary["text"]):
            if has_words and (line[start - 1].isspace() or not line[start - 1].isascii()):
                cuts.append(start)
            has_words = True
    return _cut_at(line, cuts)


def _cut_at(text: str, cuts: list[int]) -> list[str]:
    return [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]


def _halve(text: str, max_characters: int) -> list[str]:
    """Cuts at the best kind of place nearest the middle, until every piece fits."""
    if len(text.strip()) > max_characters:
        for pattern in _CUTS:
            if cuts := [match.end() for match in pattern.finditer(text)]:
                halves = _cut_at(text, [min(cuts, key=lambda cut: abs(2 * cut - len(text)))])
                return [piece for half in halves for piece in _halve(half, max_characters)]
    return [text]
