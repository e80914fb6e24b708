"""A run's pairs as the examples that a network trains on: tagged, tokenised, and not too long."""

import logging
from collections.abc import Iterable, Iterator

from stylejax.data.controls import length_and_change, tags
from stylejax.data.tokens import Example, TokenPairs
from stylejax.data.vocabulary import Vocabulary
from stylejax.errors import UserError
from stylejax.pipeline.run import Run
from stylejax.pipeline.stages import Stage
from stylejax.pipeline.synthetic import read_synthetic

logger = logging.getLogger(__name__)


def real_examples(run: Run, dev: bool = False) -> Iterator[Example]:
    control = run.config.data.control
    for style, direction in enumerate(run.directions):
        sides = direction.dev.flat() if dev else (direction.sources, direction.targets)
        for source, target in zip(*sides, strict=True):
            yield _tagged(source, target, style, control)


def synthetic_examples(run: Run, stages: Iterable[Stage]) -> Iterator[Example]:
    control, way_back = run.config.data.control, len(run.directions) - 1
    for stage in stages:
        # Only this noise imitates the source style, so only these pairs teach the way back.
        reversible = run.config.data.both_ways and stage.name == "backtransfer"
        for noisy, clean in read_synthetic(stage):
            yield _tagged(noisy, clean, 0, control)
            if reversible:
                yield _tagged(clean, noisy, way_back, control)


def _tagged(source: str, target: str, style: int, control: bool) -> Example:
    measures = length_and_change(source, target) if control else ()
    return Example(source, target, tags(style, *measures))


def tokenized(examples: Iterable[Example], vocabulary: Vocabulary, limit: int) -> TokenPairs:
    tokens = TokenPairs.write(examples, vocabulary)
    kept = tokens.no_longer_than(limit)
    if not len(kept):
        raise UserError(
            f"Every pair is longer than {limit} tokens. Split them into sentences, or raise "
            "--config.data.max_length."
        )
    if len(kept) < len(tokens):
        logger.info("Left out %d pairs of more than %d tokens.", len(tokens) - len(kept), limit)
    return kept
