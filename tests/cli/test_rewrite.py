"""How `rewrite` and `roundtrip` read, print and refuse, with a model that only writes capitals."""

import gzip
import json
import random

import pytest

import stylejax
from stylejax.cli import options
from stylejax.cli.main import main
from stylejax.rewriting.profile import TextProfile
from stylejax.rewriting.rewriter import Rewriter

COMMANDS = [["rewrite", "--model=m"], ["roundtrip", "--forward=m", "--backward=m"]]
each_command = pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])


class Shouting:
    def translate(self, sentences, options):
        return enumerate([(" ".join(sentence.upper().split()), -1.0)] for sentence in sentences)


@pytest.fixture
def run(tmp_path, monkeypatch, capsysbinary):
    def run(*arguments):
        main(arguments)
        return capsysbinary.readouterr().out.decode().split("\n")[:-1]

    rewriter = Rewriter(Shouting(), TextProfile("13a", 80, 1, same_language=True))
    monkeypatch.setitem(vars(stylejax), "load", lambda *_, **__: rewriter)
    monkeypatch.chdir(tmp_path)
    return run


@each_command
@pytest.mark.parametrize("seed", range(4))
def test_output_i_belongs_to_input_i_across_chunks(run, command, seed, tmp_path, monkeypatch):
    draw = random.Random(seed)
    kinds = ["", "", " ", "a\rb{}c", "é\u2028\x85\f{}", "no {}. it is. so", "word " * 40 + "{}"]
    lines = [draw.choice(kinds).format(n) for n in range(40)] + ["last"]
    text = draw.choice(["\n", "\r\n"]).join(lines)
    encoded = text.encode(["utf-8", "utf-8-sig", "utf-16", "utf-8"][seed])
    (tmp_path / "my lines.gz").write_bytes(gzip.compress(encoded))
    monkeypatch.setattr(options, "_LINES_AT_ONCE", seed + 1)
    outputs = [line.upper() for line in lines]
    assert run(*command, "my lines.gz") == outputs
    assert [json.loads(row)["output"] for row in run(*command, "--json", "my lines.gz")] == outputs


@each_command
def test_bad_bytes_and_endless_lines_are_named(run, command, tmp_path):
    (tmp_path / "old").write_bytes(b"ok\ncaf\xe9\n")
    with pytest.raises(SystemExit, match=r"old, line 2,.*--encoding"):
        run(*command, "old")
    assert run(*command, "--encoding=cp1252", "old") == ["OK", "CAFÉ"]
    (tmp_path / "long").write_bytes(b"ok " * 2**19)
    with pytest.raises(SystemExit, match=r"long, line 1,.*1 MB"):
        run(*command, "long")


def test_a_column_has_one_output_a_cell_and_its_flags_are_counted(run, tmp_path, caplog):
    (tmp_path / "in.csv").write_bytes(b'Title\ntext;n\n"caf\xe9. so\nok";1\n;2\n007;3\n=a;4\n')
    assert not run(*COMMANDS[0], "--column=Text", "--out=out.csv", "--encoding=cp1252", "in.csv")
    assert (tmp_path / "out.csv").read_bytes().decode("utf-8-sig").split("\r\n")[1:-1] == [
        "text;n;output;flags",
        '"café. so\nok";1;"CAFÉ. SO\nOK";',
        ";2;;",
        "007;3;007;unchanged",
        "=a;4;'=A;",
    ]
    assert "Wrote 4 rows to out.csv. Flags: 1 unchanged." in caplog.text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("rewrite --model=m --beam=513", "1 to 512"),
        ("rewrite --model=m --nbest=101", "1 to 100"),
        ("roundtrip --forward=m --backward=m --beam=513", "1 to 512"),
        ("rewrite --model=m in.csv", "--column=NAME --out=NEW_TABLE"),
        ("rewrite --model=m --column=txet --out=out.csv in.csv", "Choose from: text"),
        ("rewrite --model=m --column=text --out=./in.csv in.csv", "overwrite the input"),
    ],
)
def test_a_refusal_does_not_wait_for_the_model(run, arguments, message, tmp_path, monkeypatch):
    (tmp_path / "in.csv").write_text("text\nhello\n")
    monkeypatch.setitem(vars(stylejax), "load", lambda *_, **__: pytest.fail("loaded"))
    with pytest.raises(SystemExit, match=message):
        run(*arguments.split())
