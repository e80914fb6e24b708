import json
import os
from statistics import fmean, stdev

import pytest
import toy

import stylejax
from stylejax import Sweep, UserError
from stylejax.cli.main import main
from stylejax.data.corpus import load_corpus
from stylejax.pipeline.config import load_config
from stylejax.pipeline.corpora import read_corpora
from stylejax.pipeline.grid import Cell, Grid


@pytest.fixture
def gyafc(tmp_path):
    """Toy text in the layout of GYAFC, with raw text for each domain."""
    for seed, domain in enumerate(("Entertainment_Music", "Family_Relationships")):
        for split, count in (("train", 100), ("tune", 12), ("test", 12)):
            folder = tmp_path / "GYAFC" / domain / split
            folder.mkdir(parents=True)
            plain, other = (toy.sentences(count, f"{seed}{split}{n}") for n in (0, 1))
            files = {"informal": plain, "formal": map(toy.styled, plain)}
            if split != "train":
                files["formal"] = map(toy.styled, other)
                for n in range(4):
                    files |= {f"formal.ref{n}": map(toy.styled, plain), f"informal.ref{n}": other}
            for name, lines in files.items():
                toy.write_lines(folder / name, lines)
        toy.write_lines(tmp_path / f"{domain}.txt", toy.sentences(200, seed))
    return {"data.train": str(tmp_path / "GYAFC"), "data.raw": str(tmp_path / "{domain}.txt")}


@pytest.mark.parametrize(
    ("name", "jobs"),
    [("table3", 16), ("table4", 36), ("table8", 8), ("figure2", 12), ("figure3", 12)],
)
def test_the_gyafc_sweeps_lay_out_the_paper(name, jobs, gyafc, tmp_path):
    sweep = Sweep(name, tmp_path / "sweep", gyafc | {"finetune.steps": 3})
    assert len(sweep.jobs) == jobs
    for job in sweep.jobs:
        data = job.config.data
        assert data.raw == data.train.replace("GYAFC/", "") + ".txt"
        assert (job.config.finetune.steps, job.config.vocabulary.size) == (3, 32_000)
    with pytest.raises(UserError, match="Entertainment_Music"):
        Sweep(name, tmp_path / "sweep")


def test_a_paper_cell_runs_on_the_gyafc_layout(gyafc, tmp_path):
    overrides = gyafc | toy.TINY | {"model.decoder_layers": 1}
    sweep = Sweep("table4", tmp_path / "sweep", overrides)
    index = [job.workdir.name for job in sweep.jobs].index("F-R-formal-informal-CNN-AE-seed=1")
    assert sweep.run(index) is None
    assert [job.is_finished() for job in sweep.jobs] == [n == index for n in range(36)]
    results = json.loads((sweep.jobs[index].workdir / "results.json").read_text())
    assert (results["family"], results["target"]) == ("conv", "informal")
    assert "nrefs:4" in results["pretrain"]["signature"]
    assert sweep.jobs[index].cell.published == 31.67


def test_a_job_array_shares_stages_and_its_last_job_writes_the_table(tmp_path, capsys):
    config = tmp_path / "mine.py"
    config.write_text(
        "from stylejax.pipeline.grid import Cell, Grid\n"
        "def get_sweep(overrides):\n"
        "    def cell(steps):\n"
        "        own = overrides | {'finetune.steps': steps}\n"
        "        return Cell(str(steps), 'toy', 'small', own, baseline='0' if steps else None)\n"
        "    return Grid('<script>', [cell(0), cell(100)], ensemble=True, curve='steps')\n"
    )
    overrides = toy.TINY | {"data.train": toy.write_pairs(tmp_path / "pairs.tsv")}
    workdir = tmp_path / "sweep"
    sweep = Sweep(str(config), workdir, overrides, seeds=[1, 2])
    assert [sweep.run(index) for index in (3, 0, 1)] == [None] * 3

    arguments = ["sweep", f"--config={config}", *toy.flags(overrides), "--seeds=1,2"]
    main([*arguments, f"--workdir={workdir}", "--list"])
    listed = capsys.readouterr().out
    assert [line.split("\t")[2] for line in listed.splitlines()].index("to do") == 2
    printed = sweep.run(2)
    assert printed == (workdir / "table.md").read_text()
    assert len(list(workdir.glob("stages/vocabulary-*"))) == 1
    page = (workdir / "report.html").read_text()
    assert "data:image/svg" in page and "&lt;script&gt;" in page and "<script" not in page

    rows = {
        row["name"]: row
        for row in json.loads((workdir / "table.json").read_text())["columns"]["toy"]
    }
    assert rows["Source"]["test"]["bleu_io"]["mean"] == pytest.approx(100)
    assert rows["Reference"]["test"]["bleu"]["mean"] == pytest.approx(100)
    folders = [job.workdir for job in sweep.jobs[2:]]
    scores = [
        json.loads((folder / "results.json").read_text())["test"]["bleu"] for folder in folders
    ]
    assert rows["100"]["test"]["bleu"] == {"mean": fmean(scores), "deviation": stdev(scores)}
    assert f"{fmean(scores):.2f} ± {stdev(scores):.2f} ↑" in printed
    test = json.loads((folders[0] / "test.json").read_text())
    together = stylejax.load(*folders).rewrite(test["sources"])
    expected = stylejax.evaluate(test["sources"], together, test["references"])["bleu"]
    assert rows["100, ensemble of 2"]["test"]["bleu"]["mean"] == expected


def test_vary_makes_a_row_of_each_value(tmp_path):
    sweep = Sweep(
        "small", tmp_path, axes={"model.family": ["lstm", "conv"], "model.width": [32, 64]}
    )
    models = [(job.config.model.family, job.config.model.width) for job in sweep.jobs]
    assert models == [("lstm", 32), ("lstm", 64), ("conv", 32), ("conv", 64)]


@pytest.mark.parametrize(
    ("name", "overrides", "axes", "message"),
    [
        ("small", {"init": "base"}, {"model.family": ["lstm", "conv"]}, r"varies model\.family"),
        ("table4:small", {"init": "base"}, {}, r"varies model\.family"),
        ("small", {}, {"seed": [1, 2]}, "--seeds"),
        ("small", {"stage": "pretrain", "data.bitext": "bitext"}, {}, r"data\.train"),
    ],
)
def test_a_sweep_that_could_compare_nothing_is_refused(name, overrides, axes, message, tmp_path):
    with pytest.raises(UserError, match=message):
        Sweep(name, tmp_path, overrides, axes=axes)


def test_a_grid_without_a_table_is_refused_before_training():
    with pytest.raises(UserError, match="Did you mean 'base'"):
        Grid("", [Cell("base", "", "small", {}), Cell("new", "", "small", {}, baseline="bass")])
    with pytest.raises(UserError, match="numbers"):
        Grid("", [Cell("base", "", "small", {})], curve="pairs")


def test_a_sweep_inside_its_corpus_folder_does_not_outdate_itself(tmp_path):
    (job,) = Sweep("sfst", tmp_path / "sweep", {"data.train": tmp_path}).jobs
    job.workdir.mkdir(parents=True)
    for name, text in (("config.json", job.config.to_json()), ("results.json", "{}")):
        (job.workdir / name).write_text(text)
    os.utime(job.workdir / "results.json", (0, 0))
    assert job.is_finished()
    (tmp_path / "train.plain").touch()
    assert not job.is_finished()


def test_both_ways_on_gyafc_uses_its_own_way_back(gyafc):
    folder = f"{gyafc['data.train']}/Entertainment_Music"
    _, back = read_corpora(load_config("formality", {"data.train": folder}))[0]
    assert back.test == load_corpus(folder, source="formal").test
    assert len(back.test.references) == 4


def test_the_table_says_where_the_transducer_stood_in(tmp_path):
    pairs = toy.write_pairs(tmp_path / "pairs.tsv")
    overrides = toy.TINY | {"data.train": pairs, "finetune.steps": 0}
    table = Sweep("small", tmp_path, overrides, axes={"search.fallback": [False, True]}).run()
    without, with_fallback = (line for line in table.splitlines() if "fallback=" in line)
    assert "1 of 1 runs" in with_fallback and "runs" not in without
