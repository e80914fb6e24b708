"""The stage that readies raw text for pre-training, and a test of whether it suits the pairs."""

import logging
import random
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

from stylejax.data.filters import held_out_test, source_style_test, suits_the_paper
from stylejax.data.forms import one_line
from stylejax.data.streams import sample
from stylejax.pipeline.run import Run
from stylejax.pipeline.stages import Stage
from stylejax.rewriting.splitting import split, split_sentences
from stylejax.runtime.files import checksum

logger = logging.getLogger(__name__)
_MIN_CUT = 512  # characters
_COMPARED_LINES = 2000
_MOST_SEPARATION = 0.07  # two samples of 1,000 lines from one text stay under 0.03


def raw_stage(run: Run) -> Stage:
    """Writes `raw.txt`. The result has its number of `lines` and its `checksum`."""
    data = run.config.data
    # Paragraphs are cut to about the length of the pairs: roughly, so that runs can share this.
    longest = max(_MIN_CUT, 1 << run.main.profile.max_characters.bit_length())

    def build(folder: Path) -> dict[str, Any]:
        lines = _pieces(run.raw_lines(), run.held_out, longest)
        lines = filter(suits_the_paper, lines) if data.raw_filter else lines
        count = 0
        with (folder / "raw.txt").open("wb") as file:
            for line in sample(lines, data.max_raw, data.seed) if data.max_raw else lines:
                file.write(f"{line}\n".encode())
                count += 1
        return {"lines": count, "checksum": checksum(folder / "raw.txt")}

    inputs = [run.raw_key(), run.held_out, longest, data.raw_filter, data.max_raw, data.seed]
    return run.stage("raw", inputs, build)


def read_raw(stage: Stage) -> Iterator[str]:
    with (stage.folder / "raw.txt").open("rb") as file:
        yield from (line[:-1].decode() for line in file)


def is_like_targets(run: Run) -> bool:
    """Spacing counts too: tokenised targets are unlike the same text untokenised."""
    raw, main = raw_stage(run), run.main
    targets = list(filter(None, main.corpus.train.references[0]))
    tokenize = "char" if main.tokenize == "char" else "none"

    def build(_: Path) -> float:
        return separation(sample(read_raw(raw), _COMPARED_LINES, seed=0), targets, tokenize)

    stage = run.stage("separation", [raw.result, targets, tokenize], build)
    return stage.result <= _MOST_SEPARATION


def separation(first: list[str], second: list[str], tokenize: str) -> float:
    """How well naive Bayes tells two texts apart: about 0 for samples of one, and at most 1.

    It learns from half of the lines and is tried on the others.
    """
    size = min(len(first), len(second), _COMPARED_LINES)
    if size < 2:
        return 1.0
    first, second = map(random.Random(0).sample, (first, second), (size, size))
    is_first = source_style_test(first[::2], second[::2], tokenize)
    is_second = source_style_test(second[::2], first[::2], tokenize)

    def leaning(lines: list[str]) -> float:
        return fmean(is_first(line) - is_second(line) for line in lines[1::2])

    return (leaning(first) - leaning(second)) / 2


def _pieces(lines: Iterable[str], held_out: list[str], longest: int) -> Iterator[str]:
    """A line that is too long, or has a held-out sentence, falls into its other sentences."""
    is_held_out, removed = held_out_test(held_out), 0
    for line in filter(None, map(one_line, lines)):
        sentences = split_sentences(line)
        if is_held_out(line):
            kept = []
        else:
            kept = [each for each in sentences if len(sentences) == 1 or not is_held_out(each)]
        removed += len(kept) < len(sentences)
        if len(kept) == len(sentences) and len(line) <= longest:
            yield line
        else:
            pieces = (piece.strip() for each in kept for piece in split(each, longest, 1))
            yield from filter(None, pieces)
    if removed:
        logger.info("Removed dev or test sentences from %d lines of the raw text.", removed)
