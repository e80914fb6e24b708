"""Paraphrases by translating to a pivot language and back."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from stylejax.rewriting.rewriter import Rewriter


@dataclass(frozen=True)
class Roundtrip:
    source: str
    pivot: str
    output: str
    flags: list[str]  # "unchanged", or what either translation changed


def roundtrip(
    forward: Rewriter, backward: Rewriter, lines: Iterable[str], **options: Any
) -> list[str]:
    """`options` are those of `Rewriter.rewrite`, for both ways."""
    return backward.rewrite(forward.rewrite(lines, **options), **options)


def flagged_roundtrip(
    forward: Rewriter, backward: Rewriter, lines: Iterable[str], **options: Any
) -> list[Roundtrip]:
    pivots = [ranked[0] for ranked in forward.candidates(lines, **options)]
    returns = backward.candidates([pivot.output for pivot in pivots], **options)
    trips = []
    for there, (back, *_) in zip(pivots, returns, strict=True):
        flags = sorted({*there.flags, *back.flags} - {"unchanged"})
        if back.output == there.source and there.source.strip():
            flags = ["unchanged"]
        trips.append(Roundtrip(there.source, there.output, back.output, flags))
    return trips
