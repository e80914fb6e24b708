"""Tables of JSON objects: one a line, or an array of them."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stylejax.data.grid import Table
from stylejax.data.lines import read_text
from stylejax.errors import UserError

_BETWEEN_RECORDS = re.compile(r"[\s,\[\]]*")


def iter_records(path: Path, encoding: str, **options: Any) -> Iterator[dict[str, Any]]:
    """`options` are those of `json.JSONDecoder`."""
    text, decoder, end = read_text(path, encoding), json.JSONDecoder(**options), 0
    while (gap := _BETWEEN_RECORDS.match(text, end)) and (start := gap.end()) < len(text):
        try:
            record, end = decoder.raw_decode(text, start)
            if not isinstance(record, dict):
                raise ValueError("it is another kind of value")
            if "\\ud" in text[start:end].lower():  # half of an escaped emoji is not text
                json.dumps(record, ensure_ascii=False).encode()
        except ValueError as error:
            line = text.count("\n", 0, start) + 1
            raise UserError(
                f"{path}, line {line}, is not a JSON object ({getattr(error, 'msg', error)}). "
                'Each line should look like {"informal": "...", "formal": "..."}.'
            ) from None
        yield record


def read_records(path: Path, encoding: str) -> Table:
    # Numbers stay as they were typed.
    records = list(iter_records(path, encoding, parse_int=str, parse_float=str))
    # The order of the keys gives the direction, so it comes from a record that lacks none.
    fullest = max(records, key=len, default={})
    names = list(dict.fromkeys(name for record in (fullest, *records) for name in record))
    rows = [[_as_text(record.get(name)) for name in names] for record in records]
    return Table(path, [names, *rows], header_row=0)


def _as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)
