import csv
import gzip
import io
import json

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stylejax.data.corpus import Pairs, read_pairs
from stylejax.data.tables import read_table, rewrite_column
from stylejax.errors import UserError

HEADER = ["casual", "formal"]
ROWS = [
    ["hey, whats up", "Hello; how are you?"],
    ['she said "no"', '"Certainly not," she said.'],
    ["NA", "null"],
    ["007", "1e5"],
    ["café 🙂", "The café, please."],
]


def as_pairs(rows):
    return Pairs([row[0] for row in rows], [[row[1] for row in rows]])


def delimited(rows, delimiter=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **options).writerows(rows)
    return text.getvalue()


def save(path, rows):
    if path.suffix == ".xlsx":
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append(row)
        workbook.save(path)
    elif path.suffix == ".jsonl":
        records = (dict(zip(rows[0], row, strict=True)) for row in rows[1:])
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
    else:
        path.write_bytes(delimited(rows, "," if path.suffix == ".csv" else "\t").encode())
    return path


def load(path):
    """A written table, read without the code under test."""
    if path.suffix == ".xlsx":
        rows = openpyxl.load_workbook(path).active.iter_rows(values_only=True)
        return [[cell or "" for cell in row] for row in rows]
    if path.suffix == ".jsonl":
        records = [json.loads(line) for line in path.read_bytes().splitlines()]
        rows = [list((r | {"flags": " ".join(r["flags"])}).values()) for r in records]
        return [list(records[0]), *rows]
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.reader(file, delimiter="," if path.suffix == ".csv" else "\t"))


def shout(cells):
    return [(cell.upper(), ["unchanged"] if cell == cell.upper() else []) for cell in cells]


FORMATS = [".csv", ".tsv", ".jsonl", ".xlsx"]
LAYOUTS = {
    "clean": [HEADER, *ROWS],
    "untidy header": [[" Casual ", "FORMAL"], *ROWS],
    "empty rows": [[], HEADER, ["", ""], *ROWS[:2], [], *ROWS[2:], ["", ""]],
    "title": [["Examples, spring edition"], HEADER, *ROWS],
    "title in two cells": [["Exported:", "2024-03-01"], [], HEADER, *ROWS],
    "index column": [["", *HEADER], *([str(i), *row] for i, row in enumerate(ROWS))],
    "id column": [["id", *HEADER], *([str(i), *row] for i, row in enumerate(ROWS))],
    "empty last column": [[*row, ""] for row in [HEADER, *ROWS]],
}


@pytest.mark.parametrize("names", [(None, None), ("casual", "formal"), (None, "formal")])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_give_the_clean_pairs(tmp_path, layout, names):
    paths = [save(tmp_path / f"pairs{suffix}", LAYOUTS[layout]) for suffix in (".tsv", ".xlsx")]
    for i, delimiter in enumerate(",;\t|"):
        for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_ALL):
            paths.append(tmp_path / f"{i} {quoting}.csv")
            paths[-1].write_bytes(delimited(LAYOUTS[layout], delimiter, quoting=quoting).encode())
    for path in paths:
        source, target, pairs = read_pairs(path, *names)
        assert (source.lower(), target.lower(), pairs) == ("casual", "formal", as_pairs(ROWS)), path


@pytest.mark.parametrize(
    "content",
    [
        delimited([HEADER, *ROWS], "\t").encode("utf-16"),
        ("sep=;\n" + delimited([HEADER, *ROWS], ";")).encode("utf-8-sig"),
        delimited([HEADER, *ROWS], lineterminator="\r").encode(),
        "\n".join(", ".join(delimited([[c]]).strip() for c in r) for r in [HEADER, *ROWS]).encode(),
    ],
    ids=["unicode text", "delimiter hint", "macintosh", "space after comma"],
)
def test_exports_of_spreadsheets(tmp_path, content):
    (tmp_path / "pairs.CSV.gz").write_bytes(gzip.compress(content))
    assert read_pairs(tmp_path / "pairs.CSV.gz") == (*HEADER, as_pairs(ROWS))


@pytest.mark.parametrize(
    "rows",
    [
        [['"open', "a"], ["b", "c"], ["d", "e"]],
        [['"open', "a"], ["b", 'closed"']],
        [["a", '"open'], ["b", "c"], ["d", 'closed"']],
        [["a", '"open'], ['closed"', "b"]],
        [['"Whole."', 'a "b" c']],
    ],
)
def test_quotes_in_a_plain_tsv_are_text(tmp_path, rows):
    (tmp_path / "a.tsv").write_text("".join("\t".join(row) + "\n" for row in [HEADER, *rows]))
    assert read_pairs(tmp_path / "a.tsv")[2] == as_pairs(rows)


def test_a_stray_quote_beside_a_quoted_line_break(tmp_path):
    (tmp_path / "a.tsv").write_text('casual\tformal\n"open\ta\n"one\ntwo"\tb\n')
    assert read_table(tmp_path / "a.tsv").rows[1:] == [['"open', "a"], ["one\ntwo", "b"]]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.lists(st.lists(st.text('ab ,;"\n'), min_size=2, max_size=2), min_size=1, max_size=5),
    st.sampled_from([".csv", ".tsv"]),
)
def test_whatever_the_csv_module_writes_is_read_back(tmp_path_factory, rows, suffix):
    path = save(tmp_path_factory.getbasetemp() / f"any{suffix}", [HEADER, *rows])
    assert read_table(path, HEADER).rows == [HEADER, *rows]


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_cell_with_line_breaks_is_one_example(tmp_path, suffix):
    path = save(tmp_path / f"a{suffix}", [HEADER, ["hi.\r\nbye.", "Hello.\n\nGoodbye."]])
    assert read_pairs(path)[2] == Pairs(["hi. bye."], [["Hello. Goodbye."]])


def test_two_columns_of_sentences_need_no_header(tmp_path):
    assert read_pairs(save(tmp_path / "a.tsv", ROWS)) == ("source", "target", as_pairs(ROWS))


def test_json_values_stay_as_typed_and_a_missing_key_keeps_the_direction(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"b": "x"}\n\n{"a": 1e5, "b": 1.50}\n{"a": "y", "b": null}')
    assert read_pairs(tmp_path / "a.jsonl") == (
        "a",
        "b",
        Pairs(["", "1e5", "y"], [["x", "1.50", ""]]),
    )


@pytest.mark.parametrize(
    "dump",
    [
        lambda records: json.dumps(records, indent=2),
        lambda records: "\r".join(map(json.dumps, records)),
    ],
    ids=["array", "macintosh"],
)
def test_json_objects_need_not_have_a_line_each(tmp_path, dump):
    (tmp_path / "a.jsonl").write_text(dump([dict(zip(HEADER, row, strict=True)) for row in ROWS]))
    assert read_pairs(tmp_path / "a.jsonl") == (*HEADER, as_pairs(ROWS))


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl"])
def test_a_cell_past_the_limit_of_a_line_is_refused(tmp_path, suffix):
    with pytest.raises(UserError, match=r"row 3,.*1 MB"):
        read_pairs(save(tmp_path / f"a{suffix}", [HEADER, ROWS[0], ["a", "x" * 2**20 + "x"]]))


@pytest.mark.parametrize(
    ("name", "content", "names", "message"),
    [
        ("a.csv", "casual,formal\nhi, you,Hello.\n", HEADER, "row 2, has 3 cells"),
        ("a.csv", 'casual,formal\na,b\n"open,c\nd,e\n', HEADER, "row 3, has a broken quoted"),
        ("a.csv", "casual,formal,notes\na,b,c\n", [], "casual, formal, notes.*data.source"),
        ("a.csv", "casual,formal\na,b\n", ["casual", "polite"], "no column 'polite'.*formal"),
        ("a.csv", "casual,formal,Formal\na,b,c\n", HEADER, "2 columns named"),
        ("a.csv", "casual,formal\n", [], "no rows"),
        ("a.csv", "casual,formal\n,b\n", [], "no text in 'casual'"),
        ("a.csv", "casual,formal\na,\n", [], "no text in 'formal'"),
        ("a.txt", "casual\tformal\na\tb\n", [], "only needs the name .tsv"),
        ("a.tsv", "hi there.\tHello.\n", HEADER, "no header"),
        ("a.tsv", "", [], "is empty"),
        ("a.jsonl", '{"a": "x", "b": "y"}\n["x"]\n', [], "line 2"),
        ("a.jsonl", '{"a": "\\ud83d", "b": "y"}\n', [], "line 1"),
        ("a.xlsx", "casual,formal\n", [], "not an .xlsx"),
    ],
)
def test_ambiguous_and_broken_tables_name_the_cause(tmp_path, name, content, names, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(UserError, match=message):
        read_pairs(tmp_path / name, *names)


@pytest.mark.parametrize("out_suffix", FORMATS)
@pytest.mark.parametrize("suffix", FORMATS)
def test_a_copy_has_output_and_flags_appended(tmp_path, suffix, out_suffix):
    rows = [*ROWS, ["two\nlines", "Two lines."], ["", "Nothing to rewrite."]]
    out = tmp_path / f"out{out_suffix}"
    rewrite_column(save(tmp_path / f"in{suffix}", [HEADER, *rows]), "CASUAL", out, shout)
    added = [[text, " ".join(flags)] for text, flags in shout([row[0] for row in rows])]
    assert load(out) == [[*HEADER, "output", "flags"], *map(list.__add__, rows, added)]


def test_a_copy_keeps_title_gaps_delimiter_and_mark(tmp_path):
    (tmp_path / "in.csv").write_bytes("Notes\n\ntext;output\né;x\n\nb\n".encode("utf-8-sig"))
    rewrite_column(tmp_path / "in.csv", "text", tmp_path / "out.csv.gz", shout)
    copy = gzip.decompress((tmp_path / "out.csv.gz").read_bytes()).decode().splitlines()
    assert copy == ["\ufeffNotes", "", "text;output;output_2;flags", "é;x;É;", "", "b;;B;"]


def test_a_single_column_may_hold_bare_commas(tmp_path):
    (tmp_path / "in.csv").write_text("text\nwell, hello\nyes, yes, yes\n")
    rewrite_column(tmp_path / "in.csv", "text", tmp_path / "out.tsv", shout)
    assert [row[1] for row in load(tmp_path / "out.tsv")[1:]] == ["WELL, HELLO", "YES, YES, YES"]


def test_outputs_are_never_formulas(tmp_path):
    outputs = ["=1+1", "@SUM(A1)", "+A1", "-5", "#N/A"]
    table = save(tmp_path / "in.csv", [HEADER, *ROWS])
    for name in ("out.csv", "out.xlsx"):
        rewrite_column(table, "casual", tmp_path / name, lambda _: [(o, []) for o in outputs])
    written = [row[2] for row in load(tmp_path / "out.csv")[1:]]
    assert written == ["'=1+1", "'@SUM(A1)", "'+A1", "-5", "#N/A"]
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["C"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in outputs]


@pytest.mark.parametrize(
    ("column", "out", "message"),
    [
        ("casual", "in.csv", "overwrite"),
        ("casual", "link.csv", "overwrite"),
        ("casual", "out.txt", "not a table"),
        ("casual", "absent/out.csv", "folder"),
        ("text", "out.csv", "no column 'text'.*casual, formal"),
        ("notes", "out.csv", "no text in 'notes'"),
    ],
)
def test_mistakes_are_refused_before_any_rewriting(tmp_path, column, out, message):
    table = save(tmp_path / "in.csv", [[*HEADER, "notes"], *ROWS])
    (tmp_path / "link.csv").symlink_to(table)
    with pytest.raises(UserError, match=message):
        rewrite_column(table, column, tmp_path / out, lambda _: pytest.fail("rewritten"))
