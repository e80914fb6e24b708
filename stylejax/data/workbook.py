"""Excel workbooks, through openpyxl."""

import datetime
import io
import warnings
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.utils.escape import unescape

from stylejax.data.grid import Table, find_header, has_names
from stylejax.data.lines import open_bytes
from stylejax.errors import UserError

_MAX_CELL_CHARACTERS = 32_767


def read_workbook(path: Path, wanted: Sequence[str]) -> Table:
    """The first visible sheet with the wanted columns, or else the first that holds a table."""
    tables = []
    for sheet in _load(path, read_only=True, data_only=True).worksheets:
        if sheet.sheet_state == "visible":
            sheet.reset_dimensions()  # some programs record a wrong size
            rows = [[_as_text(value) for value in row] for row in sheet.iter_rows(values_only=True)]
            tables.append(Table(path, rows, find_header(rows, wanted), sheet=sheet.title))

    def fit(table: Table) -> tuple[bool, bool, bool]:
        return has_names(table.header, wanted), bool(table.data_rows()), len(table.header) > 1

    return max(tables, key=fit, default=Table(path, [], None))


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
    width = table.width
    for row, new_cells in added.items():
        _write_text(sheet, row, width, new_cells)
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


def _as_text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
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
