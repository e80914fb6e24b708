"""Paraphrases by translating to a pivot language and back."""

from collections.abc import Iterable
from typing import Any

from stylejax.rewriting.rewriter import Rewriter


def roundtrip(
    forward: Rewriter, backward: Rewriter, lines: Iterable[str], **options: Any
) -> list[str]:
    """`options` are those of `Rewriter.rewrite`, for both ways."""
    return backward.rewrite(forward.rewrite(lines, **options), **options)
