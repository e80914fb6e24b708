"""Putting back the spans that a model changed by accident, and flagging those that still differ."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import regex

from stylejax.data.words import UNSPACED
from stylejax.rewriting.losses import Comparison
from stylejax.rewriting.profile import TextProfile
from stylejax.rewriting.spans import LITERAL_KINDS, Token, digit_groups, join, to_tokens

_SIGNS = frozenset("$€£¥₹+-−–/#%°")
_CLOSING_MARKS = frozenset(".,;:!?…)。、！？")
_TAKES_NO_SPACE = regex.compile(rf"{UNSPACED}|[。、！？「」]")


class _Repair(NamedTuple):
    output: range  # these tokens give way
    source: range  # to these


def protect(source: str, output: str, profile: TextProfile) -> tuple[str, set[str]]:
    """The output with its spans restored, and flags such as `number_changed`. Both are stripped."""
    if output == source:
        return output, set()
    source_tokens = to_tokens(source)
    comparison = Comparison(source_tokens, to_tokens(output), profile.known_words)
    if profile.same_language and (repairs := list(_repairs(comparison, profile))):
        repaired = _apply(repairs, comparison)
        # Putting the 30 of "7 or 30" back for "7:30" would cost the 7. The flag has to do.
        if digit_groups(source) & digit_groups(output) <= digit_groups(repaired):
            output = repaired
        comparison = Comparison(source_tokens, to_tokens(output), profile.known_words)
    return output, _flags(comparison, profile)


def _flags(comparison: Comparison, profile: TextProfile) -> set[str]:
    kinds = set(comparison.added_kinds)
    for span in comparison.lost:
        kind, text = comparison.kinds[span], comparison.source[span].text
        if kind in LITERAL_KINDS:
            kinds.add(kind)
        elif text not in profile.edited_words and _is_lost_name(span, comparison, profile):
            kinds.add("name")
    return {f"{kind}_changed" for kind in kinds}


def _is_lost_name(span: int, comparison: Comparison, profile: TextProfile) -> bool:
    """Where the pairs often reword them, words with capitals are first words or German nouns."""
    kind = comparison.kinds[span]
    if not profile.teaches(kind, "reworded"):
        return True
    return profile.same_language and (kind == "name" or span in comparison.stand_ins)


def _repairs(comparison: Comparison, profile: TextProfile) -> Iterator[_Repair]:
    dropped = []
    restored: set[int] = set()
    for span in comparison.lost:
        kind, text = comparison.kinds[span], comparison.source[span].text
        # The model has had the chance to learn what to do with a name that it has seen.
        if text in profile.edited_words or text in profile.known_words:
            continue
        if profile.teaches(kind, comparison.edit(span)):
            continue
        if span in comparison.stand_ins:
            spans = _with_merged_numbers(span, comparison, restored)
            restored.update(spans)
            yield _Repair(comparison.stand_ins[span], spans)
        elif not (len(text) == 1 and text.isdigit() and comparison.has_words_for(span)):  # "two"
            dropped.append(span)
    for spans in _runs([span for span in dropped if span not in restored], comparison):
        yield _Repair(_place_for(spans, comparison), spans)


def _with_merged_numbers(span: int, comparison: Comparison, restored: set[int]) -> range:
    """A changed span, and the numbers beside it that went into the same one: 7 30 as 8:15."""
    start, stop = span, span + 1
    if comparison.kinds[span] == "number":
        numbers = {i for i in comparison.lost if comparison.kinds[i] == "number"}
        merged = numbers - comparison.stand_ins.keys() - restored
        while start - 1 in merged:
            start -= 1
        while stop in merged:
            stop += 1
    return range(start, stop)


def _runs(spans: list[int], comparison: Comparison) -> list[range]:
    """Dropped spans with the signs that cling to them, joined where they touch: $5, 555-0199."""
    source = comparison.source
    runs: list[range] = []
    for span in spans:
        gap = comparison.gap(span)
        written = {comparison.output[i].text for i in gap.output}
        marks = {i for i in gap.source if source[i].text in _SIGNS - written}
        start, stop = span, span + 1
        while start - 1 in marks and not source[start].space:
            start -= 1
        while stop in marks and not source[stop].space:
            stop += 1
        if runs and runs[-1].stop >= start:
            start = runs.pop().start
        runs.append(range(start, stop))
    return runs


def _place_for(spans: range, comparison: Comparison) -> range:
    """The output tokens that were written instead of `spans`, or else an empty place for them."""
    gap = comparison.gap(spans.start)
    start, stop = gap.output.start, gap.output.stop
    # A full stop that the rewrite added stays last.
    while stop > start and comparison.output[stop - 1].text in _CLOSING_MARKS:
        stop -= 1
    others = comparison.words_in(gap)
    # One word for a span is a substitute. More are likely to be the style's own addition.
    if not others and stop - start == 1 and comparison.is_new(start):
        return range(start, stop)
    before = sum(i < spans.start for i in others)
    place = start + round((stop - start) * before / len(others)) if others else start
    while start < place < stop and not comparison.output[place].space:  # not inside "don't"
        place += 1
    return range(place, place)


def _apply(repairs: list[_Repair], comparison: Comparison) -> str:
    source, output = comparison.source, list(comparison.output)
    repaired: list[Token] = []
    done = 0
    for place, spans in sorted(repairs, key=lambda r: (r.output.start, r.output.stop, r.source[0])):
        repaired += output[done : place.start]
        done = max(done, place.stop)
        first, *rest = source[spans.start : spans.stop]
        if place:
            first = first._replace(space=output[place.start].space)
        elif repaired:
            first = _spaced(repaired[-1], first, source)
        repaired += [first, *rest]
        if not place and done < len(output) and not output[done].space:
            output[done] = _spaced(repaired[-1], output[done], source)
    return join(repaired + output[done:]).strip()


def _spaced(left: Token, right: Token, source: list[Token]) -> Token:
    """`right` with the space that it needs after `left`: the source's own, if it has the two."""
    for before, token in pairwise(source):
        if (before.text, token.text) == (left.text, right.text):
            return token
    touches = right.text in _CLOSING_MARKS or _TAKES_NO_SPACE.search(left.text[-1] + right.text[0])
    return right._replace(space="" if touches else " ")
