"""Texts, or pairs of texts, that have been given a score: what a learned metric is trained on."""

import logging
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from stylejax.data.corpus import Pairs, hold_out, sample_indices
from stylejax.data.forms import one_line
from stylejax.data.lines import read_aligned
from stylejax.data.sides import splits_in_folder, style_files
from stylejax.data.tables import is_table, read_table
from stylejax.errors import UserError

logger = logging.getLogger(__name__)

# The files or columns that hold what each criterion judges.
CRITERIA = {"meaning": ("a", "b"), "grammar": ("text",), "style": ("text",)}
_SCORE = "score"
_DECIMAL_COMMA = re.compile(r",(?!\d{3}$)")  # 1,250 might be over a thousand
Texts = Sequence[tuple[str, ...]]  # a pair each for meaning, and one text each for the others


@dataclass(frozen=True)
class Ratings:
    texts: list[tuple[str, ...]]
    scores: list[float]

    def __len__(self) -> int:
        return len(self.scores)

    def sample(self, size: int, seed: int) -> "Ratings":
        """With a size of 0, all."""
        kept = sample_indices(len(self), size or len(self), seed)
        return Ratings([self.texts[i] for i in kept], [self.scores[i] for i in kept])


def load_ratings(
    criterion: str,
    train: str,
    dev: str = "",
    test: str = "",
    seed: int = 0,
    encoding: str = "utf-8",
) -> list[Ratings]:
    """Train, dev and test. Those that are not given are held out, by their first text."""
    names = (*CRITERIA[criterion], _SCORE)
    own_train, own_dev, own_test = splits_in_folder(Path(train).expanduser())
    given = [
        _read(Path(path).expanduser(), names, encoding, held_out=True) if path else None
        for path in (dev or own_dev, test or own_test)
    ]
    rest, held_out = hold_out(_read(own_train, names, encoding), given, seed)
    return [_ratings(each) for each in (rest, *held_out)]


def _ratings(columns: Pairs) -> Ratings:
    *others, scores = columns.references
    return Ratings(list(zip(columns.sources, *others, strict=True)), list(map(float, scores)))


def _read(path: Path, names: Sequence[str], encoding: str, held_out: bool = False) -> Pairs:
    """The first column stands as the sources, and the others as references."""
    if is_table(path):
        table = read_table(path, names, encoding)
        rows = table.data_rows()
        columns = [table.cells(table.column_named(name), rows) for name in names]
        place = "row"
    else:
        files = style_files(path)
        if missing := [name for name in names if name not in files]:
            raise UserError(
                f"There is no {path}.{missing[0]}. Give a prefix of the files "
                f"{', '.join(f'.{name}' for name in names)}, or a table with those columns."
            )
        columns = read_aligned([files[name] for name in names], encoding)
        rows, place = list(range(len(columns[0]))), "line"
    examples, incomplete = [], 0
    for row, *cells in zip(rows, *columns, strict=True):
        *texts, score = map(one_line, cells)
        if not (score or any(texts)):
            continue
        if not (held_out or (score and all(texts))):
            incomplete += 1
        elif _is_number(number := _DECIMAL_COMMA.sub(".", score)):
            examples.append([*texts, number])
        else:
            raise UserError(
                f"{path}, {place} {row + 1}, has the score {score!r}. Write a number, such as 3.5."
            )
    if not examples:
        raise UserError(f"{path} has no examples with a text and a score. Add a {place} for each.")
    if incomplete:
        logger.warning("Left out %d training examples without a text or a score.", incomplete)
    first, *others = map(list, zip(*examples, strict=True))
    return Pairs(first, others)


def _is_number(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False
