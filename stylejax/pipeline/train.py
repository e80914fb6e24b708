"""The whole pipeline, from a config to a finished work directory."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from stylejax.errors import UserError
from stylejax.pipeline import network as neural
from stylejax.pipeline.config import checked
from stylejax.pipeline.objectives import chosen_objectives, synthetic_stage
from stylejax.pipeline.report import run_report
from stylejax.pipeline.results import assess, dev_score, test_scores
from stylejax.pipeline.run import Run
from stylejax.pipeline.stages import digest, exclusive
from stylejax.pipeline.transducer import forward_transducer
from stylejax.rewriting.model import Model
from stylejax.runtime import devices
from stylejax.runtime.files import write_json, write_text
from stylejax.runtime.logs import show_logs

logger = logging.getLogger(__name__)


def train(
    config: ConfigDict | str = "small", workdir: str | Path = "runs/default"
) -> dict[str, Any]:
    """Trains, evaluates and saves a model, and returns what `results.json` holds.

    Called again, it resumes. With other settings or data, it repeats the stages they affect.
    """
    config = checked(config)
    if "://" in str(workdir):
        raise UserError(f"The work directory {workdir} is a URL. Give a local or mounted folder.")
    show_logs()
    devices.prepare()
    run = Run(config, Path(workdir).expanduser())
    run.announce()
    objectives = [] if config.model.family == "sfst" else chosen_objectives(run)
    with exclusive(run.workdir), _explaining_a_full_disk(run.workdir):
        if config.model.family == "sfst":
            model, results = _transducer_model(run), {}
        else:
            model, results = _neural_model(run, objectives)
        outputs, results = assess(run, model, results)
        # Scores never stand beside a model that they are not of.
        for name in ("results.json", "report.html"):
            (run.workdir / name).unlink(missing_ok=True)
        model.save(run.workdir / "model")
        write_json(run.workdir / "config.json", config.to_dict())
        write_text(
            run.workdir / "report.html", run_report(results, run.corpus.test, outputs, run.tokenize)
        )
        write_json(run.workdir / "results.json", results)
    return results


def _neural_model(run: Run, objectives: list[str]) -> tuple[Model, dict[str, Any]]:
    config = run.config
    results: dict[str, Any] = {}
    stages = [synthetic_stage(run, objective) for objective in objectives]
    synthetic = [stage for stage in stages if stage.result["pairs"]]
    if objectives and not synthetic:
        if config.pretrain.objective != "auto" or config.stage == "pretrain":
            raise UserError(
                "No pairs are left for pre-training. Give more raw text in the target style, or "
                "better translators, or lower --config.pretrain.min_similarity."
            )
        logger.info("Skipping pre-training, as no pairs are left for it.")

    network = neural.initial_network(run, synthetic)
    if synthetic:
        network = neural.pretrained(run, network, synthetic)
    if (synthetic or config.init) and run.sources:
        results["pretrain"] = test_scores(run, _network_model(run, network))
    if config.stage != "pretrain":
        network = neural.finetuned(run, network)
    if config.stage == "all" and config.search.tune:
        network = neural.tuned(run, network)
    results["history"] = network.histories

    model = _network_model(run, network)
    if config.stage == "all" and config.search.fallback:
        rival = _transducer_model(run)
        results["dev"] = {"network": dev_score(run, model), "transducer": dev_score(run, rival)}
        if results["dev"]["transducer"] > results["dev"]["network"]:
            identity = digest(model.identity, rival.identity)
            model = replace(model, identity=identity, transducer=rival.transducer)
    return model, results


def _network_model(run: Run, network: neural.Network) -> Model:
    return _model(run, [network.key, network.engine.settings], network=network.engine)


def _transducer_model(run: Run) -> Model:
    stage, transducer = forward_transducer(run)
    return _model(run, stage, transducer=transducer)


def _model(run: Run, made_by: Any, **parts: Any) -> Model:
    identity = digest(made_by, run.profile.to_json())
    return Model(identity, run.corpus.source, run.corpus.target, run.profile, **parts)


@contextmanager
def _explaining_a_full_disk(workdir: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Orbax and TensorStore wrap it in errors of their own
        if "No space left on device" not in str(error):
            raise
        raise UserError(
            f"The disk that holds {workdir} is full. Free some space and run again to resume."
        ) from error
