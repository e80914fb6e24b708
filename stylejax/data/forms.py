"""Text as models see it: on one line, and without differences that no reader can see."""

import re
import unicodedata

import regex

LINE_BREAK = re.compile(r"\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
# Only these, as NFC also replaces single characters, among them the kanji of some names.
_DECOMPOSED = regex.compile(r"\P{M}\p{M}+|[\u1100-\u11ff]+")
# French punctuation and 10 000 have one on purpose.
_PASTED_SPACE = re.compile(r"\xa0(?<!«.)(?![!?:;»])(?!(?<=\d.)\d)")


def one_line(text: str) -> str:
    """An example for training. A cell with line breaks is one, with spaces in their place."""
    return regular(" ".join(filter(None, map(str.strip, LINE_BREAK.split(text)))))


def regular(text: str) -> str:
    """Undoes what pasting brings: no-break spaces, and letters stored apart from their accents."""
    if text.isascii():
        return text
    text = _PASTED_SPACE.sub(" ", text)
    if unicodedata.is_normalized("NFC", text):
        return text
    return _DECOMPOSED.sub(lambda match: unicodedata.normalize("NFC", match[0]), text)


def in_form_of(original: str, rewrite: str) -> str:
    """A rewrite of `regular(original)`, with its accents stored as the original has them."""
    if rewrite == regular(original):
        return original
    forms = [form for form in ("NFC", "NFD") if unicodedata.is_normalized(form, original)]
    return unicodedata.normalize("NFD", rewrite) if forms == ["NFD"] else rewrite
