"""Corpora as users bring them, through the whole pipeline."""

import gzip
import logging
import random

import jax
import pytest
import toy

import stylejax
from stylejax.rewriting.model import Model
from stylejax.sfst.parse import Parse, parses_of


def japanese(count, seed):
    draw = random.Random(seed)
    things, places = "猫犬鳥魚馬牛羊熊", "山川海森町家庭駅"
    for _ in range(count):
        stem = f"{''.join(draw.sample(things, 2))}は{''.join(draw.sample(places, 2))}に"
        yield f"{stem}いる。", f"{stem}います。"


@pytest.mark.parametrize("config", ["small", "sfst"])
def test_text_without_spaces_is_learned_and_scored(config, train, tmp_path):
    rows = ["plain\tpolite", *map("\t".join, japanese(300, 0))]
    raw = toy.write_lines(tmp_path / "raw.txt", [polite for _, polite in japanese(200, 1)])
    steps = {"data__raw": raw, "finetune__steps": 100} if config == "small" else {}
    results = train(config=config, data__train=toy.write_lines(tmp_path / "ja.tsv", rows), **steps)
    assert results["test"]["bleu"] > 95 > results["copy"]["bleu"] > 30
    assert ("pretrain" in results) == (config == "small")
    ((plain, polite),) = japanese(1, 2)
    assert stylejax.load(tmp_path / "run").rewrite([plain]) == [polite]


def test_a_table_as_a_spreadsheet_saves_it_gives_the_model_of_the_clean_one(
    train, tmp_path, caplog
):
    pairs = [(line, toy.styled(line)) for line in toy.sentences(50, 0)]
    clean = toy.write_lines(tmp_path / "clean.tsv", ["plain\tgrand", *map("\t".join, pairs)])
    rows = [f'{number};"{plain} ";{grand}' for number, (plain, grand) in enumerate(pairs)]
    saved = tmp_path / "my pairs.csv"
    lines = ["My rewrites;;", ";;", "id; Plain ;GRAND", *rows[:9], ";;", "9;no rewrite;", *rows[9:]]
    saved.write_bytes("\r\n".join(lines).encode("utf-16"))

    names = {"data__source": "plain", "data__target": "grand", "vocabulary__size": 32_000}
    assert train("one", data__train=clean, **names) == train("two", data__train=saved, **names)
    assert Model.load(tmp_path / "one").identity == Model.load(tmp_path / "two").identity
    assert "Skipping pre-training" in caplog.text and "with an empty side" in caplog.text


def test_a_pair_that_is_too_long_is_left_out_of_training_but_not_of_test(train, tmp_path, caplog):
    long = " ".join(toy.sentences(30, 1))
    rows = [
        "plain\tgrand",
        f"{long}\t{long}",
        *(f"{s}\t{toy.styled(s)}" for s in toy.sentences(50, 0)),
    ]
    pairs = toy.write_lines(tmp_path / "long.tsv", rows)
    results = train(data__train=pairs, data__dev=pairs, data__test=pairs, data__max_length=32)
    assert "Left out 1 pairs of more than 32 tokens" in caplog.text
    sources, references = zip(*(row.split("\t") for row in rows[1:]), strict=True)
    assert results["copy"] == stylejax.evaluate(sources, sources, references)


def test_parses_as_windows_saves_them(tmp_path):
    rows = ["# text = a café", "1\ta\t_\t_\t_\t_\t2\t_\t_\t_", "2\tcafé\t_\t_\t_\t_\t0\t_\t_\t_"]
    path = tmp_path / "my parses.conllu.gz"
    path.write_bytes(gzip.compress("\r\n".join([*rows, "", *rows]).encode("utf-8-sig")))
    assert parses_of(["a café"], "13a", str(path), "") == [Parse(["a", "café"], [1, -1])]


def test_many_steps_and_many_lines_take_few_compilations(train, tmp_path, caplog, request):
    def compiled(name):
        return sum(f"Compiling jit({name})" in record.message for record in caplog.records)

    draw = random.Random(0)
    lines = [" ".join(draw.choices(toy.PLAIN, k=draw.randint(1, 14))) for _ in range(10_000)]
    jax.config.update("jax_log_compiles", True)  # its context manager misses search's threads
    request.addfinalizer(lambda: jax.config.update("jax_log_compiles", False))
    with caplog.at_level(logging.WARNING, "jax"):
        train(
            finetune__steps=1000, finetune__evaluate_every=500, finetune__shapes=2, model__hidden=8
        )
        assert 1 <= compiled("step") <= 2
        caplog.clear()
        assert len(stylejax.load(tmp_path / "run").rewrite(lines, beam=1)) == len(lines)
        assert 1 <= compiled("search_batch") <= 4
