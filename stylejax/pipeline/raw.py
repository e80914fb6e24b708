"""The stage that readies raw text for pre-training."""

import logging
import random
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from stylejax.data.filters import held_out_test, suits_the_paper
from stylejax.pipeline.run import Run
from stylejax.pipeline.stages import Stage
from stylejax.rewriting.splitting import split, split_sentences

logger = logging.getLogger(__name__)
T = TypeVar("T")


def raw_stage(run: Run) -> Stage:
    """Writes `raw.txt`, and returns the number of its lines."""
    data = run.config.data
    # Paragraphs are cut as the model's inputs will be.
    limits = run.main.profile.max_characters, run.main.profile.max_sentences

    def build(folder: Path) -> int:
        lines = _sentences(run.raw_lines(), run.held_out, limits)
        lines = filter(suits_the_paper, lines) if data.raw_filter else lines
        count = 0
        with (folder / "raw.txt").open("w", encoding="utf-8", newline="\n") as file:
            for line in sample(lines, data.max_raw, data.seed) if data.max_raw else lines:
                file.write(line + "\n")
                count += 1
        return count

    inputs = [run.raw_key(), run.held_out, limits, data.raw_filter, data.max_raw, data.seed]
    return run.stage("raw", inputs, build)


def _sentences(lines: Iterable[str], held_out: list[str], limits: tuple[int, int]) -> Iterator[str]:
    """Leaves out a line that is held out, and any piece of one that has a held-out sentence."""
    is_held_out, removed = held_out_test(held_out), 0
    for line in filter(str.strip, lines):
        pieces = [] if is_held_out(line) else split(line, *limits)
        kept = [piece for piece in pieces if not any(map(is_held_out, split_sentences(piece)))]
        removed += not pieces or len(kept) < len(pieces)
        yield from filter(None, map(str.strip, kept))
    if removed:
        logger.info("Removed %d dev or test sentences from the raw text.", removed)


def sample(items: Iterable[T], size: int, seed: int) -> list[T]:
    """A uniform sample of a stream, or all of it in order if it is no longer."""
    kept: list[T] = []
    generator = random.Random(seed)
    for seen, item in enumerate(items):
        if seen < size:
            kept.append(item)
        elif (place := generator.randrange(seen + 1)) < size:
            kept[place] = item
    return kept
