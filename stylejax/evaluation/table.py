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
LEARNED_HEADINGS = {"meaning": "Meaning", "grammar": "Grammar", "style": "Style"}
HEADINGS |= LEARNED_HEADINGS


def decimals(metric: str) -> int:
    """Learned metrics run from 0 to 1, and the others to 100."""
    return 3 if metric in LEARNED_HEADINGS else 2


def score_rows(systems: list[tuple[str, dict[str, Any]]]) -> list[list[str]]:
    shown = [metric for metric in HEADINGS if metric in systems[0][1]]
    rows = [[name, *(f"{each[m]:.{decimals(m)}f}" for m in shown)] for name, each in systems]
    return [["", *(HEADINGS[metric] for metric in shown)], *rows]


def aligned(rows: list[list[str]]) -> str:
    name_width, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ([name.ljust(name_width), *map(str.rjust, cells, widths)] for name, *cells in rows)
    return "\n".join(map("  ".join, lines))
