"""Pairs of sentences, split into train, dev and test."""

import logging
import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from stylejax.data.filters import held_out_test, wording
from stylejax.data.forms import one_line
from stylejax.data.sides import read_sides, splits_in_folder
from stylejax.errors import UserError

logger = logging.getLogger(__name__)

_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.1, 2000  # for dev, and again for test


@dataclass(frozen=True)
class Pairs:
    sources: list[str]
    references: list[list[str]]  # references[k][i] is reference k of source i; "" if it has none

    def __len__(self) -> int:
        return len(self.sources)

    def select(self, indices: Sequence[int]) -> "Pairs":
        sources, *references = (
            [side[i] for i in indices] for side in (self.sources, *self.references)
        )
        return Pairs(sources, references)

    def joined(self, other: "Pairs") -> "Pairs":
        references = [
            (ours or [""] * len(self)) + (theirs or [""] * len(other))
            for ours, theirs in zip_longest(self.references, other.references)
        ]
        return Pairs(self.sources + other.sources, references)

    def flat(self) -> tuple[list[str], list[str]]:
        """Sources and targets for training: a pair for each reference that is not empty."""
        sources, targets = [], []
        for source, *references in zip(self.sources, *self.references, strict=True):
            for reference in filter(str.strip, references):
                sources.append(source)
                targets.append(reference)
        return sources, targets


@dataclass(frozen=True)
class Corpus:
    source: str
    target: str
    train: Pairs
    dev: Pairs
    test: Pairs


def read_pairs(
    path_or_prefix: str | Path,
    source: str | None = None,
    target: str | None = None,
    encoding: str = "utf-8",
) -> tuple[str, str, Pairs]:
    """The two styles and the pairs of a table, a prefix of line-aligned files, or a folder."""
    path = Path(path_or_prefix).expanduser()
    source, target, sides = read_sides(path, source or None, target or None, encoding)
    sources, *references = (list(map(one_line, side)) for side in sides)
    for style, has_text in ((source, any(sources)), (target, any(map(any, references)))):
        if not has_text:
            raise UserError(f"{path} has no text in {style!r}. Check that it is the right file.")
    return source, target, Pairs(sources, references)


def load_corpus(
    train: str | Path,
    dev: str | Path | None = None,
    test: str | Path | None = None,
    source: str | None = None,
    target: str | None = None,
    max_pairs: int | None = None,
    seed: int = 0,
    encoding: str = "utf-8",
    extra: Sequence[str] = (),
) -> Corpus:
    """Reads the splits that are given, and holds the others out from `train`.

    The `extra` corpora join training only, so dev and test do not depend on them.
    """
    if max_pairs is not None and max_pairs < 0:
        raise UserError(f"data.max_pairs is {max_pairs}. Give a positive number, or 0 for all.")
    own_train, own_dev, own_test = splits_in_folder(Path(train).expanduser())
    source, target, pairs = read_pairs(own_train, source, target, encoding)
    pairs = _without_empty_sides(pairs)
    given = [
        read_pairs(path, source, target, encoding)[2] if path else None
        for path in (dev or own_dev, test or own_test)
    ]
    pairs, (dev_pairs, test_pairs) = hold_out(pairs, given, seed)
    for path in filter(None, map(str.strip, extra)):
        more = read_pairs(splits_in_folder(Path(path).expanduser())[0], source, target, encoding)[2]
        held_out = dev_pairs.sources + test_pairs.sources
        pairs = pairs.joined(_without_sources(_without_empty_sides(more), held_out, path))
    if max_pairs:
        pairs = pairs.select(sample_indices(len(pairs), max_pairs, seed))
    return Corpus(source, target, pairs, dev_pairs, test_pairs)


def sample_indices(total: int, size: int, seed: int) -> list[int]:
    """A sorted sample. For one seed, each sample holds all smaller ones."""
    indices = list(range(total))
    random.Random(seed).shuffle(indices)
    return sorted(indices[:size])


def _without_sources(pairs: Pairs, held_out: list[str], path: str) -> Pairs:
    is_held_out = held_out_test(held_out)
    kept = [i for i, source in enumerate(pairs.sources) if not is_held_out(source)]
    if left_out := len(pairs) - len(kept):
        logger.info("Left out %d pairs of %s whose source is in dev or test.", left_out, path)
    return pairs.select(kept)


def _without_empty_sides(pairs: Pairs) -> Pairs:
    rows = enumerate(zip(pairs.sources, *pairs.references, strict=True))
    whole = [i for i, (source, *references) in rows if source and any(references)]
    if not whole:
        raise UserError("No training pair has text on both sides. Check the two styles' names.")
    if len(whole) < len(pairs):
        logger.warning("Left out %d training pairs with an empty side.", len(pairs) - len(whole))
    return pairs.select(whole)


def hold_out(pairs: Pairs, given: list[Pairs | None], seed: int) -> tuple[Pairs, list[Pairs]]:
    """Fills in the missing splits. All rewrites of a source go to the same one."""
    if None not in given:
        return pairs, [split for split in given if split is not None]
    by_source: dict[str, list[int]] = {}
    for i, source in enumerate(pairs.sources):
        by_source.setdefault(wording(source), []).append(i)
    groups = list(by_source.values())
    size = min(max(1, int(_HELD_OUT_SHARE * len(groups))), _MOST_HELD_OUT)
    if len(groups) <= size * given.count(None):
        raise UserError(
            f"There are only {len(groups)} different sources, too few to hold out dev and test. "
            "Add pairs, or give --config.data.dev and --config.data.test."
        )
    random.Random(seed).shuffle(groups)

    def take(count: int) -> Pairs:
        return pairs.select(sorted(i for _ in range(count) for i in groups.pop()))

    splits = [take(size) if split is None else split for split in given]
    return take(len(groups)), splits
