"""What a sweep config describes: runs laid out as the cells of a table."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Cell:
    row: str
    column: str
    config: str
    overrides: dict[str, Any]
    baseline: str | None = None  # the row of this column to test against; by default the input
    published: float | None = None  # a paper's figure, to show alongside


@dataclass(frozen=True)
class Grid:
    title: str
    cells: list[Cell]
    seeds: tuple[int, ...] = (1,)
    ensemble: bool = False  # also score each cell's seeds together
    published_ensemble: dict[str, float] = field(default_factory=dict)  # by column
    metric: str = ""  # to show; by default the one that the runs select on
    curve: str = ""  # the rows are numbers of this quantity: draw the columns against it
