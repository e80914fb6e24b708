"""Lines of text from files, gzip files and standard input."""

import codecs
import gzip
import select
import sys
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import webencodings

from stylejax.errors import UserError

MAX_LINE_BYTES = 2**20
_BLOCK_BYTES = 2**16
_PATIENCE_SECONDS = 0.1  # how long a line waits for others to fill its chunk
_DOCUMENTS = (".xlsx", ".xls", ".ods", ".numbers", ".docx", ".doc", ".odt", ".rtf", ".pdf")
_NAME_THE_ENCODING = (
    "Save it as UTF-8, or name its encoding with --encoding (for train and sweep, "
    "--config.data.encoding), such as windows-1252 or utf-16le."
)


def iter_lines(path: str | Path | None, encoding: str = "utf-8") -> Iterator[str]:
    """Streams lines without their ends. Only LF ends a line. None reads standard input."""
    with open_bytes(path) as stream:
        for lines in _split_lines(_decode(stream, path, encoding), path):
            yield from lines


def read_lines(path: str | Path | None, encoding: str = "utf-8") -> list[str]:
    return list(iter_lines(path, encoding))


def read_text(path: str | Path, encoding: str = "utf-8") -> str:
    with open_bytes(path) as stream:
        return "".join(_decode(stream, path, encoding))


def iter_chunks(path: str | Path | None, encoding: str, size: int) -> Iterator[list[str]]:
    """Streams `size` lines at a time, or fewer when the writer pauses, as a person typing does."""
    waiting: list[str] = []
    deadline = 0.0
    with open_bytes(path) as stream:
        for lines in _split_lines(_decode(stream, path, encoding), path):
            starts_chunk = not waiting or len(waiting) + len(lines) >= size
            waiting += lines
            while len(waiting) >= size:
                yield waiting[:size]
                del waiting[:size]
            if starts_chunk:
                deadline = time.monotonic() + _PATIENCE_SECONDS
            if waiting and not _has_more_by(stream, deadline):
                yield waiting
                waiting = []
    if waiting:
        yield waiting


def read_aligned(paths: Sequence[str | Path], encoding: str = "utf-8") -> list[list[str]]:
    """Reads files in which line i of each belongs to line i of the others."""
    files = [read_lines(path, encoding) for path in paths]
    if len({len(lines) for lines in files}) == 1:
        return files
    lengths = {_length_without_final_blanks(lines) for lines in files}
    if len(lengths) == 1:
        return [lines[: min(lengths)] for lines in files]
    odd = next(i for i, lines in enumerate(files) if len(lines) != len(files[0]))
    has_bare_returns = any("\r" in line for line in min(files[0], files[odd], key=len))
    raise UserError(
        f"{paths[0]} has {len(files[0])} lines, but {paths[odd]} has {len(files[odd])}. "
        "Each line of one must belong to the same line of the other."
        + (" A CR alone ends no line: save with LF or CRLF line ends." if has_bare_returns else "")
    )


def check_line_length(line: str, where: str) -> None:
    if len(line.encode(errors="replace")) > MAX_LINE_BYTES:
        raise UserError(f"{where} is longer than the limit of 1 MB. Break it into shorter lines.")


@contextmanager
def open_bytes(path: str | Path | None) -> Iterator[Any]:
    """A binary stream, unzipped if the name ends in .gz, whose failures name the file."""
    try:
        if path is None:
            yield sys.stdin.buffer
        else:
            opener: Any = gzip.open if is_gzip(path) else open
            with opener(Path(path).expanduser(), "rb") as stream:
                yield stream
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UserError(f"{path} is not a whole gzip file ({error}). Copy it again.") from None
    except OSError as error:
        raise UserError(f"Cannot read {_name(path)}: {error.strerror}. Check the path.") from None


def is_gzip(path: str | Path) -> bool:
    return Path(path).suffix.lower() == ".gz"


def _name(path: str | Path | None) -> str:
    return "standard input" if path is None else str(path)


def _find_encoding(name: str) -> webencodings.Encoding:
    try:
        return webencodings.lookup(name) or webencodings.Encoding(name, codecs.lookup(name))
    except LookupError:
        raise UserError(
            f"There is no encoding {name!r}. Try utf-8, utf-16le, windows-1252 or shift_jis."
        ) from None


def _decode(stream: Any, path: str | Path | None, encoding: str) -> Iterator[str]:
    """The text of each block as it arrives. A byte-order mark overrides `encoding`."""
    if Path(_name(path)).suffix.lower() in _DOCUMENTS:
        raise UserError(f"{path} is not plain text. Save its text as .txt, a sentence a line.")
    decoder = webencodings.IncrementalDecoder(_find_encoding(encoding), errors="strict")
    line = 1
    while True:
        block = stream.read1(_BLOCK_BYTES)
        # The decoder holds back the first two bytes in case a mark follows. A typed line has none.
        is_tiny_first_line = decoder.encoding is None and len(block) < 3 and block.endswith(b"\n")
        try:
            text = decoder.decode(block, final=not block or is_tiny_first_line)
        except UnicodeDecodeError as error:
            before, _ = decoder.encoding.codec_info.decode(error.object[: error.start], "ignore")
            line += before.count("\n")
            raise UserError(
                f"{_name(path)}, line {line}, is not valid {decoder.encoding.name}. "
                + _NAME_THE_ENCODING
            ) from None
        if "\0" in text:
            line += text.count("\n", 0, text.index("\0"))
            raise UserError(
                f"{_name(path)}, line {line}, holds a NUL byte, so it is not "
                f"{decoder.encoding.name} text. {_NAME_THE_ENCODING}"
            )
        line += text.count("\n")
        yield text
        if not block:
            return


def _split_lines(texts: Iterable[str], path: str | Path | None) -> Iterator[list[str]]:
    """The lines, perhaps none, that each piece of text completes."""
    unfinished, count = "", 0
    for text in texts:
        lines = (unfinished + text).split("\n")
        # Only the first can have grown beyond a block.
        check_line_length(lines[0], f"{_name(path)}, line {count + 1},")
        unfinished = lines.pop()
        count += len(lines)
        yield [line.removesuffix("\r") for line in lines]
    if unfinished:
        yield [unfinished.removesuffix("\r")]


def _has_more_by(stream: Any, deadline: float) -> bool:
    try:
        return bool(select.select([stream], [], [], max(0.0, deadline - time.monotonic()))[0])
    except OSError:  # a stream in memory, or Windows, which can only wait on sockets
        return stream.seekable()


def _length_without_final_blanks(lines: list[str]) -> int:
    return next((n for n in range(len(lines), 0, -1) if lines[n - 1].strip()), 0)
