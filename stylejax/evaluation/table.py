"""Scores as a plain-text table."""

from typing import Any

HEADINGS = {
    "bleu": "BLEU",
    "bleu_io": "BLEU vs input",
    "chrf": "chrF",
    "sari": "SARI",
    "wer": "WER",
    "per": "PER",
}


def score_rows(systems: list[tuple[str, dict[str, Any]]]) -> list[list[str]]:
    rows = [[name, *(f"{scores[metric]:.2f}" for metric in HEADINGS)] for name, scores in systems]
    return [["", *HEADINGS.values()], *rows]


def aligned(rows: list[list[str]]) -> str:
    name_width, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ([name.ljust(name_width), *map(str.rjust, cells, widths)] for name, *cells in rows)
    return "\n".join(map("  ".join, lines))
