"""Tabs and runs of spaces, which derail a model that never saw them."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from operator import add

_WIDE_GAP = re.compile(r"[ \t]{2,}|\t")
_WORD_AND_GAP = re.compile(r"([^ \t]+)([ \t]*)")
_ENOUGH_TO_LEARN = 0.02  # of the lines


def has_wide_gaps(lines: Sequence[str]) -> bool:
    return sum(bool(_WIDE_GAP.search(line)) for line in lines) > _ENOUGH_TO_LEARN * len(lines)


def single_spaced(text: str) -> str:
    return _WIDE_GAP.sub(" ", text)


def spaced_like(source: str, output: str) -> str:
    """Widens the gaps of the output that stand where the source's wide ones do."""
    if not _WIDE_GAP.search(source):
        return output
    old, new = _WORD_AND_GAP.findall(source), _WORD_AND_GAP.findall(output)
    before, after = ([word for word, _ in side] for side in (old, new))
    gaps = [gap for _, gap in new]
    for _, start, end, first, last in SequenceMatcher(None, before, after, False).get_opcodes():
        places = _ends(after[first:last])
        for (_, gap), place in zip(old[start:end], _ends(before[start:end]), strict=True):
            if places and _WIDE_GAP.match(gap):
                gaps[first + min(range(len(places)), key=lambda i: abs(places[i] - place))] = gap
    return "".join(map(add, after, gaps)).rstrip(" \t")


def _ends(words: list[str]) -> list[float]:
    """Where each word ends, as a share of the length of all."""
    ends = list(accumulate(len(word) + 1 for word in words))
    return [end / ends[-1] for end in ends]
