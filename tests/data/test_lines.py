import codecs
import gzip
import io
import os
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stylejax.data import lines
from stylejax.data.lines import iter_chunks, read_aligned, read_lines
from stylejax.errors import UserError

TEXT = "café 🙂\n\n東京\n"


@pytest.fixture
def write(tmp_path):
    def write(content, name="my file.txt"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return write


@pytest.fixture
def typist(monkeypatch):
    """The writing end of a pipe that is standard input."""
    reading, writing = os.pipe()
    with os.fdopen(reading) as stdin, os.fdopen(writing, "wb", buffering=0) as pipe:
        monkeypatch.setattr(sys, "stdin", stdin)
        yield pipe


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        TEXT.rstrip().encode(),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.encode("utf-8-sig"),
        codecs.BOM_UTF16_LE + TEXT.encode("utf-16-le"),
        codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
    ],
)
@pytest.mark.parametrize("block_bytes", [3, 2**16])
def test_files_as_editors_save_them(write, monkeypatch, content, block_bytes):
    monkeypatch.setattr(lines, "_BLOCK_BYTES", block_bytes)
    assert read_lines(write(content)) == ["café 🙂", "", "東京"]
    assert read_lines(write(gzip.compress(content), "a.gz")) == ["café 🙂", "", "東京"]


def test_only_line_feed_ends_a_line(write):
    line = "a\rb\u2028c\x85d\fe"
    assert read_lines(write(f"{line}\n".encode())) == [line]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0\n\r\ufeff"))))
def test_any_lines_come_back(written):
    stdin = io.TextIOWrapper(io.BytesIO("".join(line + "\n" for line in written).encode()))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stdin", stdin)
        assert read_lines(None) == written


@pytest.mark.parametrize("good_lines", [2, 40_000])
def test_bad_bytes_name_the_file_the_line_and_the_option(write, good_lines):
    path = write(b"ok\n" * good_lines + b"caf\xe9 au lait\n")
    expected = rf"my file.txt, line {good_lines + 1},.*--encoding.*--config.data.encoding"
    with pytest.raises(UserError, match=expected):
        read_lines(path)
    for name in ("windows-1252", "latin-1"):
        assert read_lines(path, name)[-1] == "café au lait"


def test_a_mark_overrides_the_named_encoding(write):
    assert read_lines(write("é".encode("utf-8-sig")), "windows-1252") == ["é"]


@pytest.mark.parametrize(
    ("content", "name", "encoding", "message"),
    [
        ("hello\n".encode("utf-16-le"), "a.txt", "utf-8", "line 1.*utf-16le"),
        (b"ok\ncut \xe6\x9d", "a.txt", "utf-8", "line 2"),
        (b"ok\n" + b"x" * (2**20 + 1) + b"\n", "a.txt", "utf-8", "line 2.*1 MB"),
        (gzip.compress(b"ok\n" * 100)[:-10], "a.gz", "utf-8", "gzip"),
        (b"ok\n", "a.gz", "utf-8", "gzip"),
        (b"ok\n", "a.txt", "klingon", "no encoding 'klingon'"),
        (b"PK\x03\x04", "a.XLSX", "utf-8", "not plain text"),
    ],
    ids=["unmarked utf-16", "cut", "long line", "cut gzip", "not gzip", "no encoding", "workbook"],
)
def test_refusals(write, content, name, encoding, message):
    with pytest.raises(UserError, match=message):
        read_lines(write(content, name), encoding)


def test_missing_files_and_folders_are_named(tmp_path):
    for path in (tmp_path / "absent", tmp_path):
        with pytest.raises(UserError, match=path.name):
            read_lines(path)


def test_files_give_full_chunks(write):
    path = write("".join(f"line {i}\n" for i in range(25_000)).encode())
    chunks = list(iter_chunks(path, "utf-8", 10_000))
    assert [len(chunk) for chunk in chunks] == [10_000, 10_000, 5_000]
    assert [line for chunk in chunks for line in chunk] == read_lines(path)


def test_typed_lines_are_handed_over_at_once(typist):
    chunks = iter_chunks(None, "utf-8", 100)
    typist.write(b"a\n")
    assert next(chunks) == ["a"]
    typist.write(b"b\nc\nunfini")
    assert next(chunks) == ["b", "c"]
    typist.write(b"shed")
    typist.close()
    assert list(chunks) == [["unfinished"]]


def test_aligned_files_must_have_equal_lengths(write):
    three, two = write(b"a\nb\nc\n", "three"), write(b"a\nb\n", "two")
    with pytest.raises(UserError, match=r"three has 3 lines.*two has 2"):
        read_aligned([three, two])
    assert read_aligned([two, write(b"A\nB\n\n \n")]) == [["a", "b"], ["A", "B"]]
    with pytest.raises(UserError, match="has 4"):  # the blank does not stand in for a lost line
        read_aligned([write(b"a\nb\n\n", "short"), write(b"A\nB\nC\n\n")])
    with pytest.raises(UserError, match=r"has 1\..*CR alone"):
        read_aligned([two, write(b"A\rB\r")])
