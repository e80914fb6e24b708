"""Models as earlier releases saved them: they open, and take text as it comes."""

import json
import shutil
from pathlib import Path

import pytest

import stylejax
from stylejax.runtime.saved import FORMAT

FORMATS = sorted(Path(__file__).parent.glob("format-*"))
REWRITERS = ("transformer", "lstm", "conv", "sfst", "bart", "marian", "flan-t5")


def expected(folder):
    return json.loads((folder / "expected.json").read_text())


def test_each_format_has_its_models():
    assert [folder.name for folder in FORMATS] == [f"format-{n + 1}" for n in range(FORMAT)]


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
@pytest.mark.parametrize("kind", REWRITERS)
def test_a_rewriter_writes_what_it_did(folder, kind):
    ranked = stylejax.load(folder / kind).candidates(expected(folder)["lines"])
    for (best,), (output, score) in zip(ranked, expected(folder)[kind], strict=True):
        assert (best.output, best.score) == (output, pytest.approx(score, abs=1e-3))


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_an_evaluator_scores_what_it_did(folder):
    lines = expected(folder)["lines"]
    scores = stylejax.evaluate(lines, lines, style=folder / "evaluator")
    assert scores["style"] == pytest.approx(expected(folder)["evaluator"], abs=1e-2)


@pytest.mark.parametrize("kind", REWRITERS)
def test_every_kind_takes_the_text_that_users_bring(kind):
    short, spans = "the cat sees a dog.", ["https://example.com/a?b=1", "Zoë", "4096", "🙂"]
    lines = [short, "", "a cat finds {} near {} and {} {}.".format(*spans), " \t"]
    lines += ["the cat sees a dog. " * 600, "ok  BZÖ … <b>a&b</b>\u2028東京", short]
    rewriter = stylejax.load(FORMATS[-1] / kind)
    outputs = [best for (best,) in rewriter.candidates(lines)]
    first, blank, protected, spaces, long, foreign, last = (each.output for each in outputs)

    assert (blank, spaces) == ("", " \t")
    assert first == last == rewriter.rewrite([short])[0] != short
    assert long == f"{first} " * 600
    assert all(span in protected for span in spans) or outputs[2].flags
    assert foreign and not any(mark in foreign for mark in ("<unk>", "⁇", "\ufffd", "\n", "&amp;"))


@pytest.mark.parametrize("kind", [*REWRITERS, "evaluator"])
def test_a_missing_file_is_noticed(kind, tmp_path):
    copy = shutil.copytree(FORMATS[-1] / kind, tmp_path / "copy")
    max((path for path in copy.glob("?/**/*") if path.is_file()), key=str).unlink()
    with pytest.raises(stylejax.UserError, match="damaged"):
        stylejax.evaluate(["a"], ["a"], style=copy) if kind == "evaluator" else stylejax.load(copy)
