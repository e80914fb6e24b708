import json

import pytest
import toy

import stylejax
from stylejax import UserError
from stylejax.cli.main import main
from stylejax.pipeline.stages import exclusive
from stylejax.pipeline.summary import summary


def stages(workdir, name):
    return len(list(workdir.glob(f"stages/{name}-*")))


def test_only_the_stages_that_a_change_affects_run_again(train, tmp_path):
    workdir, raw = tmp_path / "run", tmp_path / "raw.txt"
    toy.write_lines(raw, map(toy.styled, toy.sentences(300, 1)))
    options = {"data__raw": raw, "pretrain__objective": "autoencode"}

    first = train(**options, stage="pretrain")
    assert first["test"] == first["pretrain"]
    assert (stages(workdir, "pretrain"), stages(workdir, "finetune")) == (1, 0)
    second = train(**options)
    assert "raw_helps" not in second  # it is like the targets, so no rival is trained
    assert train(**options) == second == json.loads((workdir / "results.json").read_text())
    train(**options, finetune__steps=10)
    assert (stages(workdir, "pretrain"), stages(workdir, "finetune")) == (1, 2)
    toy.write_lines(raw, map(toy.styled, toy.sentences(300, 2)))
    train(**options, stage="pretrain")
    assert stages(workdir, "pretrain") == 2


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    """A model that was pre-trained without pairs."""
    folder = tmp_path_factory.mktemp("start")
    raw = toy.write_lines(folder / "raw.txt", toy.sentences(300, 1))
    config = stylejax.load_config("small", toy.TINY | {"data.raw": raw, "stage": "pretrain"})
    assert "--config.init=start" in summary(stylejax.train(config, folder), "start")
    return folder


def test_raw_text_that_is_unlike_the_targets_is_no_worse_than_none(train, start, tmp_path):
    raw = toy.write_lines(tmp_path / "raw.txt", ["the cat sees a dog , and a bird !"] * 300)
    harm = {"objective": "denoise", "real_pairs": 0, "steps": 60, "epochs": 0}
    options = {f"pretrain__{key}": value for key, value in harm.items()}
    results = train(init=start, data__raw=raw, finetune__steps=0, **options)
    dev = results["dev"]
    assert dev["with_raw"] < dev["without_raw"] == dev["model"]
    assert results["test"]["bleu"] > results["pretrain"]["bleu"]
    assert "better on dev without pre-training" in summary(results, "run")


def test_one_pretrained_model_starts_any_style_and_outlives_a_failed_successor(
    train, start, tmp_path
):
    results = train(init=start, model__width=64, finetune__steps=0)
    assert results["test"] == results["pretrain"]
    assert "does not beat the unchanged input" in summary(results, "run")
    before = stylejax.load(tmp_path / "run").rewrite(["the cat sees a dog."])
    with pytest.raises(UserError, match="NaN"):
        train(init=start, finetune__learning_rate=1e30)
    assert stylejax.load(tmp_path / "run").rewrite(["the cat sees a dog."]) == before
    assert json.loads((tmp_path / "run/results.json").read_text()) == results


def test_a_transducer_that_beats_the_network_is_the_model(train, tmp_path):
    results = train(search__fallback=True, finetune__steps=0)
    assert results["family"] == "sfst"
    assert results["dev"]["model"] == results["dev"]["transducer"] > results["dev"]["network"]
    assert stylejax.load(tmp_path / "run").rewrite(["a cat sees."]) == ["a feline beholds!"]
    assert train("next", init=tmp_path / "run", finetune__steps=0)["family"] == "transformer"


def test_a_transducer_is_trained_described_and_exported(train, tmp_path):
    results = train(config="sfst", metric="wer")
    assert results["test"]["wer"] < 2 < results["copy"]["wer"]
    assert results["sfst"]["states"] > 0 and results["beats_copy_on_dev"]
    assert results["corpus"]["test"]["source"]["different_sentences"] > 20
    main(["export", f"--model={tmp_path / 'run'}", "--format=openfst", f"--out={tmp_path / 'fst'}"])
    (tmp_path / "empty").mkdir()
    stylejax.export(tmp_path / "run", "openfst", tmp_path / "empty")
    for out in ("fst", "empty"):
        names = {file.name for file in (tmp_path / out).iterdir()}
        assert names == {"transducer.txt", "input.syms", "output.syms"}
    with pytest.raises(UserError, match="not 'loud'"):
        stylejax.export(tmp_path / "run", "openfst", tmp_path / "other", to="loud")
    assert not list(tmp_path.glob(".export*"))


def test_a_second_run_on_a_work_directory_is_refused(train, tmp_path):
    with exclusive(tmp_path / "run"), pytest.raises(UserError, match="Another run"):
        train()


def test_a_full_disk_is_explained(tmp_path):
    with pytest.raises(UserError, match="is full"), exclusive(tmp_path):
        raise ValueError("Error writing file [OS error 28: ENOSPC No space left on device]")


def test_text_stays_text_in_the_report(train, tmp_path):
    def hostile(line):
        return f"<script>{line}</script>"

    pairs = toy.write_pairs(tmp_path / "html.tsv", header="<i>\t<u>", rewrite=hostile)
    train(config="sfst", data__train=pairs)
    page = (tmp_path / "run/report.html").read_text()
    assert "<mark>&lt;script&gt;</mark>" in page
    assert not any(tag in page for tag in ("<script", "<i>", "<u>", "http"))
