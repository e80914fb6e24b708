"""What a sweep config describes: runs laid out as the cells of a table."""

from dataclasses import dataclass, field
from typing import Any

from stylejax.errors import UserError
from stylejax.evaluation.table import HEADINGS
from stylejax.pipeline.config import check_choice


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

    def __post_init__(self) -> None:
        """The table needs these, and is made only after all the training."""
        if not self.cells:
            raise UserError(f"The sweep {self.title!r} has no cells. Give it at least one.")
        if self.metric:
            check_choice("metric", self.metric, HEADINGS)
        for cell in self.cells:
            if cell.baseline:
                rows = [each.row for each in self.cells if each.column == cell.column]
                check_choice("baseline row", cell.baseline, rows)
            try:
                float(cell.row if self.curve else 0)
            except ValueError:
                raise UserError(f"Name a curve's rows by numbers, not {cell.row!r}.") from None
