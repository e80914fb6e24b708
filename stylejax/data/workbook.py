"""Excel workbooks, through openpyxl."""

import datetime
import io
import logging
import re
import warnings
import zipfile
from collections.abc import Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.utils.escape import unescape

from stylejax.data.grid import Rows, Table, find_header, has_names
from stylejax.data.lines import open_bytes
from stylejax.errors import UserError

logger = logging.getLogger(__name__)

_MAX_CELL_CHARACTERS = 32_767
_PERCENT_FORMAT = re.compile(r"0(?:\.(0+))?%")


def read_workbook(path: Path, wanted: Sequence[str]) -> Table:
    """The first visible sheet with the wanted columns. With none wanted, the longest table."""
    sheets = [sheet for sheet in _load(path).worksheets if sheet.sheet_state == "visible"]
    # openpyxl gives either formulas or their values.
    values = _load(path, data_only=True) if any(map(_formulas, sheets)) else None
    tables = [_read_sheet(path, sheet, values, wanted) for sheet in sheets]

    def fit(table: Table) -> tuple[bool, bool, bool, int]:
        count = len(table.data_rows())
        return has_names(table.header, wanted), count > 0, table.width > 1, 0 if wanted else count

    best = max(tables, key=fit, default=Table(path, [], None))
    if others := [repr(t.sheet) for t in tables if t is not best and t.data_rows()]:
        logger.info("%s: reading the sheet %r, and not %s.", path, best.sheet, ", ".join(others))
    if values and best.sheet:
        _warn_of_lost_values(path, sheets[tables.index(best)], values[best.sheet])
    return best


def format_workbook(table: Table, added: Mapping[int, Sequence[str]]) -> bytes:
    """The table with cells added to some rows. A workbook keeps its sheets, styles and formulas."""
    if table.sheet is not None:
        workbook = _load(table.path, rich_text=True)
        sheet = workbook[table.sheet]
    else:
        workbook = openpyxl.Workbook()
        sheet = workbook.active
        for row, cells in enumerate(table.rows):
            _write_text(sheet, row, 0, cells)
    # A merged area takes no more text, so the new columns start to the right of any in their way.
    merged = [area.max_col for area in sheet.merged_cells.ranges if area.max_row > min(added)]
    width = max([table.width, *merged])
    for row, new_cells in added.items():
        _write_text(sheet, row, width, new_cells)
    last_name = sheet.cell(min(added) + 1, len(table.header))
    for column in range(len(added[min(added)])):
        sheet.cell(last_name.row, width + column + 1)._style = copy(last_name._style)
    saved = io.BytesIO()
    workbook.save(saved)
    return saved.getvalue()


def _load(path: Path, **options: bool) -> Any:
    with open_bytes(path) as stream:
        content = io.BytesIO(stream.read())
    try:
        # openpyxl warns of every feature of Excel that it does not model.
        with warnings.catch_warnings(action="ignore"):
            return openpyxl.load_workbook(content, **options)
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError, ValueError):
        raise UserError(
            f"{path} is not an .xlsx workbook, or is damaged or locked with a password. "
            "Save it again as .xlsx or .csv."
        ) from None


def _filled(sheet: Any) -> list[Any]:
    """The cells that hold something. `iter_rows` would make every cell up to the last one."""
    return [cell for cell in sheet._cells.values() if cell.value is not None]


def _formulas(sheet: Any) -> list[Any]:
    return [cell for cell in _filled(sheet) if cell.data_type == "f"]


def _is_lost(result: Any) -> bool:
    """Whether a formula failed, or was written by a program that does not calculate."""
    return result.data_type == "e" or (result.value is None and result.data_type == "n")


def _warn_of_lost_values(path: Path, sheet: Any, values: Any) -> None:
    if lost := [cell.coordinate for cell in _formulas(sheet) if _is_lost(values[cell.coordinate])]:
        logger.warning(
            "%s: formulas with an error or no saved value are read as empty (%d, first in %s). "
            "If you need them, open the file in a spreadsheet and save it.",
            path,
            len(lost),
            lost[0],
        )


def _read_sheet(path: Path, sheet: Any, values: Any, wanted: Sequence[str]) -> Table:
    cells = _filled(sheet)
    rows: Rows = [[] for _ in range(max((cell.row for cell in cells), default=0))]
    for cell in cells:
        is_formula = cell.data_type == "f"
        shown = values[sheet.title][cell.coordinate] if is_formula else cell
        text = "" if is_formula and _is_lost(shown) else _as_text(shown.value, shown.number_format)
        _put(rows[cell.row - 1], cell.column - 1, text)
    table = Table(path, rows, find_header(rows, wanted), sheet=sheet.title)
    # A source that is merged down beside its several rewrites belongs to each of them.
    data_rows = set(table.data_rows())
    for area in sheet.merged_cells.ranges:
        if area.min_row - 1 in data_rows:
            (text,) = table.cells(area.min_col - 1, [area.min_row - 1])
            for row in data_rows.intersection(range(area.min_row, area.max_row)):
                _put(rows[row], area.min_col - 1, text)
    return table


def _put(row: list[str], column: int, text: str) -> None:
    row += [""] * (column + 1 - len(row))
    row[column] = text


def _as_text(value: Any, number_format: str) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and (percent := _PERCENT_FORMAT.fullmatch(number_format)):
        return f"{value:.{len(percent[1] or '')}%}"
    if isinstance(value, int) and set(number_format) == {"0"}:  # 007, and postal codes
        return str(value).zfill(len(number_format))
    if isinstance(value, float):
        return f"{value:.15g}"  # the digits that Excel shows
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return unescape(str(value))


def _write_text(sheet: Any, row: int, first_column: int, texts: Sequence[str]) -> None:
    for column, text in enumerate(texts, first_column):
        escaped = ILLEGAL_CHARACTERS_RE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
        if len(escaped) > _MAX_CELL_CHARACTERS:
            raise UserError(
                f"Row {row + 1} has a cell of more than {_MAX_CELL_CHARACTERS:,} characters, "
                "which is Excel's limit. Write to a .csv or .jsonl file instead."
            )
        if escaped:
            # openpyxl would make a formula of "=..." and an error of "#N/A".
            sheet.cell(row + 1, column + 1, escaped).data_type = "s"
