"""One model, learned through the command line and then used as people use it."""

import json
import shutil
import subprocess
import sys

import pytest
import toy
from toy import command

import stylejax

UNSEEN = toy.sentences(40, seed=99)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a toy style")
    overrides = toy.TINY | {
        "data.train": toy.write_pairs(folder / "pairs.tsv", 400),
        "finetune.steps": 300,
        "finetune.evaluate_every": 100,
        "search.tune": True,
    }
    return folder / "run", *command("train", *toy.flags(overrides), f"--workdir={folder / 'run'}")


@pytest.fixture(scope="module")
def model(trained):
    return f"--model={trained[0]}"


@pytest.fixture(scope="module")
def rewriter(trained):
    return stylejax.load(trained[0])


def test_the_style_is_learned(model):
    out, _ = command("rewrite", model, stdin="\n".join(UNSEEN))
    right = [got == toy.styled(line) for got, line in zip(out.splitlines(), UNSEEN, strict=True)]
    assert sum(right) >= 37


def test_a_run_says_what_it_did(trained):
    workdir, out, err = trained
    assert "plain → grand" in err.splitlines()[0]
    assert "Skipping pre-training" in err
    assert "unchanged input" in out and "95% interval" in out and "does not beat" not in out
    assert f"stylejax rewrite --model='{workdir}'" in out
    results = json.loads((workdir / "results.json").read_text())
    assert results["test"]["bleu"] > 90 > 60 > results["copy"]["bleu"]
    assert results["parameter_bytes_per_device"] == 4 * results["parameters"]
    assert list(workdir.glob("logs/*/events.*"))


def test_json_gives_nbest_objects_for_every_line_even_blank_ones(model):
    out, _ = command("rewrite", model, "--json", "--nbest=3", stdin=f"{UNSEEN[0]}\r\n\n{UNSEEN[1]}")
    rows = [json.loads(line) for line in out.splitlines()]
    assert [row["source"] for row in rows] == [UNSEEN[0]] * 3 + [""] * 3 + [UNSEEN[1]] * 3
    assert 0 >= rows[0]["score"] > rows[1]["score"] >= rows[2]["score"]
    assert rows[3] == {"source": "", "output": "", "score": 0, "flags": []}


def test_an_output_depends_on_neither_its_batch_nor_nbest(rewriter):
    lines = [*UNSEEN[:6], "qzx " * 15, "dog", "dog cat river cat small the the the bird sees a dog"]
    together = rewriter.rewrite(lines)
    assert [rewriter.rewrite([line])[0] for line in lines] == together
    assert rewriter.rewrite(lines, nbest=5) == together


def test_samples_depend_on_the_seed_and_not_on_the_batch(rewriter):
    drawn = rewriter.rewrite(UNSEEN, temperature=2.0, seed=1)
    assert rewriter.rewrite(UNSEEN[::-1], temperature=2.0, seed=1) == drawn[::-1]
    assert rewriter.rewrite(UNSEEN, temperature=2.0, seed=2) != drawn


def test_less_strength_keeps_closer_to_the_input(rewriter):
    closeness = [
        stylejax.evaluate(UNSEEN, rewriter.rewrite(UNSEEN, strength=x), UNSEEN)["bleu_io"]
        for x in (0.0001, 1)
    ]
    assert closeness[0] > 99 > 60 > closeness[1]


def test_what_training_never_saw_comes_through(rewriter):
    spans = ["https://example.org/a?b=1", "Zbigniew", "4,096", "🙂"]
    outputs = rewriter.rewrite([f"the cat sees {span} near a tree." for span in spans])
    assert all(span in output for span, output in zip(spans, outputs, strict=True))


def test_a_very_long_line_is_split_and_never_cut(rewriter):
    many = [s for s in toy.sentences(800, seed=5) if not s.endswith(" a.")][:600]  # an initial
    _, output, _ = rewriter.rewrite([UNSEEN[0], " ".join(s.capitalize() for s in many), UNSEEN[1]])
    assert output.count("!") > 570


def test_a_column_of_a_table(model, tmp_path):
    table = toy.write_lines(tmp_path / "in.csv", ["id,text", f"007,{UNSEEN[0]}"])
    command("rewrite", model, "--column=text", f"--out={tmp_path / 'out.csv'}", table)
    rows = (tmp_path / "out.csv").read_text().splitlines()
    assert rows == ["id,text,output,flags", f"007,{UNSEEN[0]},{toy.styled(UNSEEN[0])},"]


def test_each_typed_line_is_answered_at_once_and_a_closed_pipe_is_quiet(model):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*toy.COMMAND, "rewrite", model], text=True, **pipes) as process:
        print(UNSEEN[0], file=process.stdin, flush=True)
        assert process.stdout.readline() == toy.styled(UNSEEN[0]) + "\n"
        process.stdout.close()
        print(UNSEEN[1], file=process.stdin)
        process.stdin.close()
        assert process.stderr.read() == ""


def test_the_model_folder_works_alone_and_as_its_own_ensemble(trained, rewriter, tmp_path):
    copy = shutil.copytree(trained[0] / "model", tmp_path / "copy")
    expected = rewriter.rewrite(UNSEEN)
    assert stylejax.load(copy).rewrite(UNSEEN) == expected
    assert stylejax.load(copy, trained[0]).rewrite(UNSEEN) == expected


def test_a_newer_or_damaged_model_is_refused(trained, tmp_path):
    copy = shutil.copytree(trained[0] / "model", tmp_path / "copy")
    next(copy.rglob("vocabulary.model")).write_bytes(b"")
    with pytest.raises(stylejax.UserError, match="damaged"):
        stylejax.load(copy)
    (copy / "model.json").write_text('{"format": 99}')
    with pytest.raises(stylejax.UserError, match="Upgrade"):
        stylejax.load(copy)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rewrite", "--model=./nowhere"], "no model in ./nowhere"),
        (["rewrite", "--model=./nowhere", "--beam=0"], "beam is 0"),
        (["train", "--config.finetune.step=3"], "Did you mean 'finetune.steps'"),
    ],
)
def test_a_mistake_gives_one_line(arguments, message, tmp_path):
    out, err = command(*arguments, status=1, cwd=tmp_path)
    assert message in err and err.count("\n") == 1 and not out
    assert not list(tmp_path.iterdir())


def test_help_does_not_import_jax():
    code = "import sys, stylejax.cli.main, stylejax; stylejax.evaluate; print('jax' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
