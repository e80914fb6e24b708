import json
import shutil

import encoders
import numpy as np
import pytest
import toy

import stylejax
from stylejax import Sweep, UserError
from stylejax.cli.main import main
from stylejax.evaluation.regressor import LearnedMetric
from stylejax.pipeline import fitting
from stylejax.pipeline.summary import summary

PLAIN = toy.sentences(6, "unseen")
GRAND = list(map(toy.styled, PLAIN))


def config_for(root, criterion, **overrides):
    data = encoders.write_ratings(root / f"{criterion}.tsv", criterion)
    tiny = {"init": root / "bert", "data.train": data, "finetune.learning_rate": 0.01}
    tiny |= {"finetune.epochs": 0, "finetune.steps": 40, "finetune.frozen": "positions"}
    return stylejax.load_config(f"evaluator:{criterion}", tiny | overrides)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """Holds an encoder and two evaluators."""
    root = tmp_path_factory.mktemp("learned")
    encoders.save("bert", root / "bert", noise=0.02, layers=1)
    for criterion in ("style", "meaning"):
        stylejax.train(config_for(root, criterion), root / criterion)
    return root


@pytest.fixture(scope="module")
def sweep(root):
    overrides = {f"evaluators.{name}": root / name for name in ("style", "meaning")}
    overrides |= {"data.train": toy.write_pairs(root / "pairs.tsv", 100), "search.tune": False}
    sweep = Sweep("sfst", root / "sweep", overrides)
    sweep.run()
    return sweep


def test_an_evaluator_learns_toy_scores_and_reports_pearson_r(root):
    results, test = (
        json.loads((root / f"style/{n}.json").read_text()) for n in ("results", "test")
    )
    r = np.corrcoef(test["predictions"], test["scores"])[0, 1]
    assert results["test"]["pearson"] == pytest.approx(r) and r > 0.9
    assert results["range"] == [1, 5] and results["test"]["absolute_error"] < 0.15
    assert f"{r:.3f}" in (root / "style/report.html").read_text()
    assert f"evaluate --style={root / 'style'}" in summary(results, root / "style")


def test_a_second_run_reuses_the_training(root, monkeypatch):
    before = json.loads((root / "style/results.json").read_text())
    monkeypatch.delattr(fitting, "fit")
    assert stylejax.train(config_for(root, "style"), root / "style") == before


def test_a_copied_model_scores_any_text_whatever_stands_beside_it(root, tmp_path):
    copy = shutil.copytree(root / "style/model", tmp_path / "copy")
    metric = LearnedMetric.load(copy, precision="float32")
    texts = [(text,) for text in (GRAND[0], "", "東京 🙂", " ".join(GRAND * 100), PLAIN[0])]
    scores = metric.scores(texts)
    assert all(0 <= score <= 1 for score in scores)
    assert scores == pytest.approx([metric.scores([text])[0] for text in texts], abs=1e-5)


def test_the_command_needs_no_reference_and_tests_the_gain(root, tmp_path, capsys):
    plain, grand = (toy.write_lines(tmp_path / n, x) for n, x in (("p", PLAIN), ("g", GRAND)))
    models = {name: root / name for name in ("meaning", "style")}
    arguments = ["evaluate", f"--source={plain}", "--output", plain, grand]
    arguments += [f"--{name}={path}" for name, path in models.items()]
    main([*arguments, "--json"])
    before, after = json.loads(capsys.readouterr().out)["systems"]
    assert before["style"] < 0.2 < 0.8 < after["style"]
    assert stylejax.evaluate(PLAIN, GRAND, **models).items() <= after.items()
    main(arguments)
    assert f"{after['versus_first']['style']['gain']:+.3f} (p=" in capsys.readouterr().out


def test_results_reports_and_sweeps_show_the_scores(root, sweep):
    run = sweep.jobs[0].workdir
    results, test = (json.loads((run / f"{n}.json").read_text()) for n in ("results", "test"))
    models = {name: root / name for name in ("meaning", "style")}
    expected = stylejax.evaluate(test["sources"], test["outputs"], test["references"], **models)
    assert results["test"] == expected and results["copy"]["style"] < 0.2
    assert f"<td>{expected['style']:.3f}</td>" in (run / "report.html").read_text()
    assert f"{expected['style']:.3f} ↑" in (sweep.workdir / "table.md").read_text()
    source, reference, _ = json.loads((sweep.workdir / "table.json").read_text())["columns"][""]
    assert "meaning" in source["test"] and "meaning" not in reference["test"]


def test_reranking_prefers_what_the_evaluator_does(root, sweep, tmp_path, capsys):
    model, style = sweep.jobs[0].workdir, root / "style"
    lines = toy.write_lines(tmp_path / "lines", PLAIN)
    main(["rewrite", f"--model={model}", f"--rerank={style}:-1e6", "--candidates=8", lines])
    outputs = capsys.readouterr().out.splitlines()
    metric = LearnedMetric.load(style)
    pools = stylejax.load(model).candidates(PLAIN, nbest=8)
    lowest = [min(metric.scores([(each.output,) for each in pool])) for pool in pools]
    assert metric.scores([(output,) for output in outputs]) == pytest.approx(lowest, abs=0.01)
    assert outputs != [pool[0].output for pool in pools]


def test_a_model_of_the_wrong_kind_is_refused(root, sweep):
    with pytest.raises(UserError, match="is an evaluator, which scores"):
        stylejax.load(root / "style")
    with pytest.raises(UserError, match="is a rewriter, not an evaluator"):
        stylejax.evaluate(PLAIN, GRAND, style=sweep.jobs[0].workdir)
    with pytest.raises(UserError, match="judges style, not grammar"):
        stylejax.evaluate(PLAIN, GRAND, grammar=root / "style")


def test_training_needs_scores_that_differ(root, tmp_path):
    with pytest.raises(UserError, match="a, b and score"):
        stylejax.train("evaluator:meaning", tmp_path)
    flat = toy.write_lines(tmp_path / "flat.csv", ["text,score", *(f"{s},3" for s in PLAIN)])
    with pytest.raises(UserError, match="the same score"):
        stylejax.train(config_for(root, "style", **{"data.train": flat}), tmp_path)


def test_table_7_asks_for_evaluators_and_gives_them_to_each_cell(tmp_path):
    with pytest.raises(UserError, match=r"--config\.evaluators\.meaning"):
        Sweep("table7:small", tmp_path)
    jobs = Sweep("table7:small", tmp_path, {"evaluators.style": "mine"}).jobs
    found = [(job.config.pretrain.objective, job.config.evaluators.style) for job in jobs]
    assert found == [("none", "mine"), ("roundtrip", "mine")]
