import argparse
import gzip
import json
import subprocess
import sys

import pytest

from stylejax.cli import evaluate as command
from stylejax.errors import UserError
from stylejax.evaluation.metrics import evaluate

FILES = {
    "source": ["u r gonna love the café", "dunno where he is"],
    "good": ["you are going to love the café", "I do not know where he is."],
    "reference": ["You are going to love the café.", "I do not know where he is."],
    "short": ["one line"],
}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, lines in FILES.items():
        (tmp_path / name).write_text("\n".join(lines), encoding="cp1252")

    def run(*flags):
        parser = argparse.ArgumentParser()
        command.add_arguments(parser)
        common = ["--source=source", "--reference=reference", "--encoding=cp1252"]
        command.run(parser.parse_args([*common, *flags]))
        return capsys.readouterr().out

    return run


def test_one_output_gives_one_flat_object(run):
    scores = json.loads(run("--output=good", "--json", "--lowercase", "--tokenize=none"))
    assert list(scores) == ["bleu", "bleu_io", "chrf", "sari", "wer", "per", "signature"]
    assert scores == evaluate(FILES["source"], FILES["good"], FILES["reference"], True, "none")


def test_the_table_shows_the_unchanged_input(run):
    copy = evaluate(FILES["source"], FILES["source"], FILES["reference"])
    row = next(line for line in run("--output=good").splitlines() if "unchanged input" in line)
    assert row.split()[2:4] == [f"{copy['bleu']:.2f}", "100.00"]


def test_several_outputs_are_compared_with_the_first(run):
    flags = ["--output=source", "--output=good"]
    first, second = json.loads(run(*flags, "--json"))["systems"]
    test = second["versus_first"]["bleu"]
    assert (second["output"], test["gain"]) == ("good", second["bleu"] - first["bleu"])
    assert f"{test['gain']:+.2f} (p={test['p_value']:.3f})" in run(*flags)


def test_a_file_scores_the_same_however_it_was_saved(run, tmp_path):
    text = "\r\n".join(FILES["good"]).replace(" to ", "\rto\u2028") + "\r\n\r\n"
    (tmp_path / "my output.gz").write_bytes(gzip.compress(text.encode("utf-16")))
    assert run("--output=my output.gz", "--json") == run("--output=good", "--json")
    with pytest.raises(UserError, match=r"source, line 1,.*--encoding"):
        run("--output=good", "--encoding=utf-8")


def test_files_of_unequal_length_are_named(run):
    with pytest.raises(UserError, match="source has 2 lines, but short has 1"):
        run("--output=short")


def test_heavy_libraries_wait_until_they_are_needed():
    modules = "stylejax.cli.evaluate, stylejax.data.corpus, stylejax.rewriting.rewriter"
    script = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"jax", "openpyxl", "sacrebleu", "sentencex"} & set(loaded)


def test_scoring_without_evaluators_never_loads_jax():
    script = "import sys, stylejax; stylejax.evaluate(['a'], ['b'], ['c']); print(*sys.modules)"
    assert "jax" not in subprocess.check_output([sys.executable, "-c", script], text=True).split()
