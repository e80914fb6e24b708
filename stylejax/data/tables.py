"""Tables of any format: reading them, and copying them with one column rewritten."""

import codecs
import gzip
import json
import logging
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from stylejax.data.delimited import defuse_formula, format_delimited, read_delimited
from stylejax.data.grid import Table, name_key
from stylejax.data.lines import is_gzip, open_bytes
from stylejax.data.records import iter_records, read_records
from stylejax.errors import UserError

logger = logging.getLogger(__name__)

_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_FORMATS = (*_DELIMITERS, ".jsonl", ".xlsx")
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)

Results = dict[int, tuple[str, list[str]]]  # the output and flags of each row


def is_table(path: str | Path) -> bool:
    return _extension(path) in _FORMATS


def read_table(path: str | Path, wanted: Sequence[str] = (), encoding: str = "utf-8") -> Table:
    """Every cell as text. The names of `wanted` columns help to find the header and the sheet."""
    path = Path(path).expanduser()
    extension = _checked_extension(path)
    if extension == ".xlsx":
        from stylejax.data.workbook import read_workbook  # openpyxl is slow to import

        table = read_workbook(path, wanted)
    elif extension == ".jsonl":
        table = read_records(path, encoding)
    else:
        table = read_delimited(path, _DELIMITERS[extension], wanted, encoding)
    if not table.header and not table.data_rows():
        raise UserError(f"{path} is empty. It needs a header row, and a row for each example.")
    return table


def rewrite_column(
    table: str | Path,
    column: str,
    out: str | Path,
    rewrite: Callable[[list[str]], list[tuple[str, list[str]]]],
    encoding: str = "utf-8",
) -> None:
    """Copies a table to `out`, of any format, with each cell's output and flags appended."""
    out = Path(out).expanduser()
    _checked_extension(out)
    table = Path(table).expanduser()
    if out.exists() and table.exists() and out.samefile(table):
        raise UserError(f"--out would overwrite the input, {table}. Give another name.")
    if out.is_dir() or not out.parent.is_dir():
        raise UserError(f"Cannot write {out}. Give --out a file name in a folder that exists.")

    original = read_table(table, [column], encoding)
    rows = original.data_rows()
    cells = original.cells(original.column_named(column), rows)
    if not "".join(cells).strip():
        raise UserError(f"{table} has no text in {column!r}. Check that it is the right column.")
    results = dict(zip(rows, rewrite(cells), strict=True))
    content = _format_copy(original, results, out, encoding)
    try:
        out.write_bytes(gzip.compress(content) if is_gzip(out) else content)
    except OSError as error:
        raise UserError(f"Cannot write {out}: {error.strerror}. Give another --out.") from None
    flags = Counter(flag for _, flags in results.values() for flag in flags)
    counts = ", ".join(f"{count} {flag}" for flag, count in flags.most_common())
    logger.info("Wrote %d rows to %s. Flags: %s.", len(rows), out, counts or "none")


def _extension(path: str | Path) -> str:
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def _checked_extension(path: Path) -> str:
    if not is_table(path):
        raise UserError(
            f"{path} is not a table. Save it in one of the formats {', '.join(_FORMATS)}."
        )
    return _extension(path)


def _unused_name(name: str, taken: Sequence[str]) -> str:
    names = (name if n == 1 else f"{name}_{n}" for n in count(1))
    return next(new for new in names if name_key(new) not in map(name_key, taken))


def _format_copy(table: Table, results: Results, out: Path, encoding: str) -> bytes:
    names = [_unused_name(name, table.header) for name in ("output", "flags")]
    if _extension(out) == ".jsonl":
        return _format_json_lines(table, names, results, encoding).encode()

    added = {row: [output, " ".join(flags)] for row, (output, flags) in results.items()}
    added[table.header_row or 0] = names
    if _extension(out) == ".xlsx":
        from stylejax.data.workbook import format_workbook

        return format_workbook(table, added)

    # Cells from a delimited file are copied as they are: they meant the same there.
    rows = [list(row if table.delimiter else map(defuse_formula, row)) for row in table.rows]
    width = table.width
    for row, cells in added.items():
        rows[row] += [""] * (width - len(rows[row])) + [defuse_formula(cell) for cell in cells]
    kept = table.delimiter if _extension(out) == _extension(table.path) else None
    text = format_delimited(rows, kept or _DELIMITERS[_extension(out)])
    return text.encode("utf-8-sig" if _comes_from_excel(table, encoding) else "utf-8")


def _comes_from_excel(table: Table, encoding: str) -> bool:
    """Excel needs a byte-order mark to see UTF-8, which many scripts would trip over."""
    with open_bytes(table.path) as stream:
        is_marked = stream.read(3).startswith(_BYTE_ORDER_MARKS)
    return is_marked or table.sheet is not None or encoding.lower() not in ("utf-8", "utf8")


def _format_json_lines(table: Table, names: list[str], results: Results, encoding: str) -> str:
    records: dict[int, dict[str, Any]]
    if _extension(table.path) == ".jsonl":  # read again, so that values keep their types
        records = dict(enumerate(iter_records(table.path, encoding), 1))
    else:
        keys: list[str] = []
        for name in table.header:
            keys.append(_unused_name(name or "column", keys))
        records = {row: dict(zip(keys, table.rows[row], strict=False)) for row in results}
    for row, record in records.items():
        record.update(zip(names, results.get(row, ("", [])), strict=True))
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records.values())
