"""The whole pipeline, from a config to a finished work directory."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from stylejax.errors import UserError
from stylejax.pipeline.config import MODEL_KEYS, checked
from stylejax.pipeline.evaluator import train_evaluator
from stylejax.pipeline.initial import initial_network, load_init
from stylejax.pipeline.network import Network
from stylejax.pipeline.objectives import synthetic_stages
from stylejax.pipeline.pretraining import chosen_objectives, reads_raw
from stylejax.pipeline.raw import is_like_targets
from stylejax.pipeline.report import run_report
from stylejax.pipeline.results import assess, dev_score, test_outputs, test_scores
from stylejax.pipeline.run import Run, Workspace
from stylejax.pipeline.stages import digest, exclusive
from stylejax.pipeline.transducer import can_align, corpus_table, transducer_model
from stylejax.pipeline.tuning import tuned
from stylejax.rewriting.model import Model, check_model
from stylejax.runtime import devices
from stylejax.runtime.files import work_path
from stylejax.runtime.logs import show_logs

logger = logging.getLogger(__name__)


def train(
    config: ConfigDict | str = "small",
    workdir: str | Path = "runs/default",
    stages: str | Path | None = None,
) -> dict[str, Any]:
    """Trains, evaluates and saves a model, and returns what `results.json` holds.

    Called again, it resumes. With other settings or data, it repeats the stages they affect.
    Runs that are given one `stages` folder share the stages that they have in common.
    """
    config, folder = checked(config), work_path(workdir)
    show_logs()
    devices.prepare()
    cache = work_path(stages or folder / "stages")
    _check_workdir(config, folder)
    if config.criterion:
        return train_evaluator(Workspace(config, folder, cache))
    if config.init:
        check_model(config.init)
    run = Run(config, folder, cache)
    run.announce()
    objectives = [] if config.model.family == "sfst" else chosen_objectives(run)
    with exclusive(folder):
        results: dict[str, Any] = {}
        if config.model.family == "sfst":
            model = transducer_model(run)
            results["corpus"] = corpus_table(run, model)
        else:
            model = _with_fallback(run, _neural_model(run, objectives, results), results)
        results = assess(run, model, results)
        _publish(run, model, results)
    return results


def _check_workdir(config: ConfigDict, folder: Path) -> None:
    own = folder.resolve(), folder.resolve() / "model"
    for key in MODEL_KEYS:
        if config[key] and work_path(config[key]).resolve() in own:
            raise UserError(
                f"This run would replace its own {key}, {config[key]}. Give another --workdir."
            )


def _neural_model(run: Run, objectives: list[str], results: dict[str, Any]) -> Model:
    config, network = run.config, _pretrained(run, objectives)
    is_pretrained = bool(network.histories)
    if (is_pretrained or config.init) and run.has_pairs:
        outputs = test_outputs(run, network.model(), run.main, config.pretrain.test_beam)
        results["pretrain"] = test_scores(run, run.main, outputs)
    if config.stage != "pretrain":
        network = _finetuned(network)
        checks_raw = config.data.raw_check and is_pretrained and reads_raw(objectives)
        if checks_raw and not is_like_targets(run):
            network = _unless_better_without_raw(network, results)
    results["history"] = network.histories
    return network.model()


def _pretrained(run: Run, objectives: list[str]) -> Network:
    init = load_init(run)
    synthetic = synthetic_stages(run, objectives)
    network = initial_network(run, synthetic, init)
    del init  # its weights are large, and training has its own
    return network.pretrained(synthetic) if synthetic else network


def _finetuned(network: Network) -> Network:
    config, network = network.run.config, network.finetuned()
    return tuned(network) if config.stage == "all" and config.search.tune else network


def _unless_better_without_raw(network: Network, results: dict[str, Any]) -> Network:
    """Raw text that is unlike the targets may help or harm, and only training shows which."""
    logger.info("The raw text is unlike the targets. Training without it too, for dev to choose.")
    run = network.run
    rival = _finetuned(_pretrained(run, []))
    own, other = dev_score(run, network.model()), dev_score(run, rival.model())
    results["dev"] = {"with_raw": own, "without_raw": other}
    results["raw_helps"] = own >= other
    return network if own >= other else rival


def _with_fallback(run: Run, model: Model, results: dict[str, Any]) -> Model:
    """With few pairs and no raw text, a transducer is often the better model."""
    wanted = run.config.search.fallback and run.config.stage == "all" and len(run.directions) == 1
    if not (wanted and can_align()):
        return model
    rival = transducer_model(run)
    own, other = dev_score(run, model), dev_score(run, rival)
    results.setdefault("dev", {}).update(network=own, transducer=other)
    if own >= other:
        return model
    identity = digest(model.identity, rival.identity)
    return replace(model, identity=identity, transducer=rival.transducer)


def _publish(run: Run, model: Model, results: dict[str, Any]) -> None:
    test, outputs = run.main.corpus.test, test_outputs(run, model, run.main)
    report = run_report(results, test, outputs, run.main.tokenize)
    run.publish(model.save, {"outputs": outputs, **vars(test), **run.main.scoring}, report, results)
