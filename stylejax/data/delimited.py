"""CSV and TSV files. Neither says how it was written, so the reading that fits best is taken."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from stylejax.data.grid import HEADER_SEARCH_ROWS, Rows, Table, find_header, has_names
from stylejax.data.lines import read_text
from stylejax.errors import UserError

_DELIMITERS = ",;\t|"
_DELIMITER_HINT = re.compile(r"sep=(.)\r?\n")  # a first line that Excel understands
_QUOTED_TSV_CELL = re.compile(r'(?<![^\t\r\n])"(?:[^"]++|"")*+"(?![^\t\r\n])')
_TSV_CELL = re.compile(r'(?:"((?:[^"\t\n]|"")*+\n(?:[^"\t]|"")*+)"|([^\t\n]*?))(\t|\r?\n|\Z)')
_FORMULA = re.compile(r"\s*(?:[=@]|[+-](?![\d.,]*\Z))")


@dataclass
class _Reading:
    """One way to cut the text into cells, tried on as many rows as it takes to judge it."""

    delimiter: str
    unread: Iterator[list[str]]
    rows: Rows = field(default_factory=list)
    error: csv.Error | None = None

    def read(self, count: int | None = None) -> None:
        try:
            for row in islice(self.unread, count):
                self.rows.append(row)
        except csv.Error as error:
            self.error, self.unread = error, iter(())

    def header_fit(self, wanted: Sequence[str]) -> tuple[bool, bool]:
        """Whether it finds the wanted names, and whether it finds a header of several columns."""
        row = find_header(self.rows, wanted)
        header = [] if row is None else self.rows[row]
        return has_names(header, wanted), len(header) > 1

    def row_fit(self, wanted: Sequence[str]) -> tuple[int, int]:
        """How many more rows have the table's width than lack it, and how tidy the header is."""
        row = find_header(self.rows, wanted)
        header = [] if row is None else self.rows[row]
        widths = Counter(len(cells) for cells in self.rows[row:] if cells not in ([], [""]))
        width = len(header) or max(widths, key=widths.__getitem__, default=0)
        misfits = widths.total() - widths[width] + (self.error is not None)
        # Any text can be read as one column, so that earns nothing.
        fits = widths[width] if width > 1 else 0
        return fits - misfits, -sum(cell.startswith(" ") for cell in header)


def read_delimited(path: Path, usual: str, wanted: Sequence[str], encoding: str) -> Table:
    """`usual` is the delimiter that the file's extension suggests, which wins a tie."""
    text = read_text(path, encoding)
    if "\n" not in text:  # the "Macintosh" formats of spreadsheets
        text = text.replace("\r", "\n")
    delimiters = usual + _DELIMITERS.replace(usual, "")
    if hint := _DELIMITER_HINT.match(text):
        text, delimiters = text[hint.end() :], hint[1]
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))

    readings = [_Reading(d, rows) for d in delimiters for rows in _ways_to_read(text, d)]
    for reading in readings:
        reading.read(HEADER_SEARCH_ROWS)
    best_header = max(reading.header_fit(wanted) for reading in readings)
    readings = [reading for reading in readings if reading.header_fit(wanted) == best_header]
    for reading in readings:
        reading.read()
    best = max(readings, key=lambda reading: reading.row_fit(wanted))

    if best.error:
        raise UserError(
            f"{path}, row {len(best.rows) + 1}, has a broken quoted cell ({best.error}). "
            'Put the whole cell in quotes, and write each quote inside it as "".'
        )
    table = Table(path, best.rows, find_header(best.rows, wanted), delimiter=best.delimiter)
    _refuse_overlong_rows(table)
    return table


def format_delimited(rows: Iterable[Sequence[str]], delimiter: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def defuse_formula(cell: str) -> str:
    """A spreadsheet that opens the file would run this cell unless an apostrophe came first."""
    return "'" + cell if _FORMULA.match(cell) else cell


def _ways_to_read(text: str, delimiter: str) -> Iterator[Iterator[list[str]]]:
    def quoted(skip_spaces: bool) -> Iterator[list[str]]:
        lines = (line[0] for line in re.finditer(r"[^\n]*\n|[^\n]+", text))
        return csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=skip_spaces)

    if delimiter != "\t":
        yield quoted(skip_spaces=False)
        yield quoted(skip_spaces=True)
        return
    # Spreadsheets quote TSV cells and scripts do not. One stray quote shows that quotes are text.
    if '"' in text:
        is_all_quoting = '"' not in _QUOTED_TSV_CELL.sub("", text)
        yield quoted(skip_spaces=False) if is_all_quoting else _quoted_only_across_lines(text)
    yield (line.removesuffix("\r").split("\t") for line in text.removesuffix("\n").split("\n"))


def _quoted_only_across_lines(text: str) -> Iterator[list[str]]:
    """TSV rows in which quotes are text, except round a cell with a line break."""
    row = []
    for cell in _TSV_CELL.finditer(text.removesuffix("\n").removesuffix("\r")):
        quoted, plain, end = cell.groups()
        row.append(plain if quoted is None else quoted.replace('""', '"'))
        if end != "\t":
            yield row
            row = []
        if not end:
            return


def _refuse_overlong_rows(table: Table) -> None:
    """A delimiter inside an unquoted cell would silently move text into the next column."""
    width = len(table.header)
    for i in table.data_rows() if width else ():
        if "".join(table.rows[i][width:]).strip():
            raise UserError(
                f"{table.path}, row {i + 1}, has {len(table.rows[i])} cells, but the header has "
                f"{width}. Put quotes round any cell that holds {table.delimiter!r}."
            )
