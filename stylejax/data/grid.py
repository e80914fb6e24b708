"""A table as rows of text, and where among them its header is."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from stylejax.data.lines import check_line_length
from stylejax.errors import UserError

Rows = list[list[str]]

HEADER_SEARCH_ROWS = 30
_LONGEST_NAME, _MOST_WORDS_IN_NAME = 40, 4


@dataclass(frozen=True)
class Table:
    path: Path
    rows: Rows  # all of them, titles and empty rows too, so that a copy can keep its layout
    header_row: int | None  # None if the table starts with its data
    delimiter: str | None = None  # of a .csv or .tsv file
    sheet: str | None = None  # of a workbook

    @property
    def header(self) -> list[str]:
        if self.header_row is None:
            return []
        return [cell.strip() for cell in self.rows[self.header_row]]

    @property
    def width(self) -> int:
        return max(map(len, self.rows), default=0)

    def data_rows(self) -> list[int]:
        """The positions of the rows below the header that are not empty."""
        start = 0 if self.header_row is None else self.header_row + 1
        return [i for i in range(start, len(self.rows)) if "".join(self.rows[i]).strip()]

    def cells(self, column: int, rows: Sequence[int]) -> list[str]:
        cells = [self.rows[i][column] if column < len(self.rows[i]) else "" for i in rows]
        if longest := max(cells, key=len, default=""):
            check_line_length(
                longest, f"A cell of {self.path}, row {rows[cells.index(longest)] + 1},"
            )
        return cells

    def column_named(self, name: str) -> int:
        found = [i for i, cell in enumerate(self.header) if name_key(cell) == name_key(name)]
        if len(found) == 1:
            return found[0]
        if found:
            raise UserError(f"{self.path} has {len(found)} columns named {name!r}. Rename one.")
        if not self.header:
            raise UserError(
                f"{self.path} has no header row with a column {name!r}. "
                "Check the name, or add a first row that names the columns."
            )
        names = ", ".join(filter(None, self.header))
        raise UserError(f"{self.path} has no column {name!r}. Choose from: {names}.")


def name_key(name: str) -> str:
    """Names of columns and styles match whatever their case and spacing."""
    return " ".join(name.split()).casefold()


def find_header(rows: Rows, wanted: Sequence[str]) -> int | None:
    """The first row with the wanted names, or else the first that looks like a row of names."""
    top = [[cell.strip() for cell in row if cell.strip()] for row in rows[:HEADER_SEARCH_ROWS]]
    named = [i for i, cells in enumerate(top) if wanted and has_names(cells, wanted)]
    if named:
        # A title may repeat a column's name, but stands alone in its row.
        return next((i for i in named if len(top[i]) > 1), named[0])
    wide = [i for i, cells in enumerate(top) if len(cells) > 1]
    for i in wide:
        # Further down, a row of short cells is data, unless a gap parts it from a title.
        if (i == wide[0] or not top[i - 1]) and all(map(_looks_like_name, top[i])):
            return i
    if not wide:
        return next(
            (i for i, cells in enumerate(top) if cells and _looks_like_name(cells[0])), None
        )
    return None


def has_names(cells: Sequence[str], wanted: Sequence[str]) -> bool:
    return set(map(name_key, wanted)) <= set(map(name_key, cells))


def _looks_like_name(cell: str) -> bool:
    return (
        len(cell) <= _LONGEST_NAME
        and len(cell.split()) <= _MOST_WORDS_IN_NAME
        and any(character.isalpha() for character in cell)
        and cell[-1] not in '.!?:"。！？'
    )
