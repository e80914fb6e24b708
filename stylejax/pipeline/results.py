"""What `results.json` holds: a model's scores, beside those of the unchanged input."""

import logging
from typing import Any

import jax

from stylejax.data.corpus import sample_indices
from stylejax.evaluation.metrics import evaluate
from stylejax.evaluation.significance import gain_interval
from stylejax.pipeline.run import Run
from stylejax.rewriting.model import Model
from stylejax.runtime.mesh import bytes_per_device

logger = logging.getLogger(__name__)
_EXAMPLES = 4


def assess(run: Run, model: Model, so_far: dict[str, Any]) -> tuple[list[str], dict[str, Any]]:
    """The model's test outputs, and the results. Without pairs there is nothing to score."""
    results = {"source": model.source, "target": model.target, **_description(model)}
    if not run.sources:
        return [], results | so_far
    test, outputs = run.corpus.test, _test_outputs(run, model)
    references = test.references
    low, high = gain_interval(
        run.metric, test.sources, test.sources, outputs, references, **run.scoring
    )
    dev = {"model": dev_score(run, model), "copy": run.score_dev_outputs(run.dev.sources)}
    results |= {
        "metric": run.metric,
        "test": _scores(run, outputs),
        "copy": _scores(run, test.sources),
        "gain_interval": [low, high],
        "beats_copy_on_dev": dev["model"] > dev["copy"],
        "examples": [
            {"source": test.sources[i], "output": outputs[i], "reference": references[0][i]}
            for i in sample_indices(len(test), _EXAMPLES, run.config.data.seed)
        ],
    }
    # Selection negates error rates, so that higher is better; a reader wants them as they are.
    dev = {name: abs(score) for name, score in (dev | so_far.get("dev", {})).items()}
    return outputs, results | so_far | {"dev": dev}


def test_scores(run: Run, model: Model) -> dict[str, Any]:
    return _scores(run, _test_outputs(run, model))


def dev_score(run: Run, model: Model) -> float:
    inputs = [model.identity, run.dev_key]
    return run.stage("dev", inputs, lambda _: run.score_on_dev(model.rewriter().engine)).result


def _test_outputs(run: Run, model: Model) -> list[str]:
    sources = run.corpus.test.sources

    def build(_: object) -> list[str]:
        logger.info("Rewriting the %d test sentences.", len(sources))
        return model.rewriter().rewrite(sources)

    return run.stage("test", [model.identity, sources], build).result


def _scores(run: Run, outputs: list[str]) -> dict[str, Any]:
    return evaluate(run.corpus.test.sources, outputs, run.corpus.test.references, **run.scoring)


def _description(model: Model) -> dict[str, Any]:
    described: dict[str, Any] = {}
    if transducer := model.transducer:
        arrays = jax.tree.leaves((transducer.automaton, transducer.symbols))
        described |= {
            "family": "sfst",
            "parameter_bytes_per_device": sum(array.nbytes for array in arrays),
            "sfst": transducer.statistics,
        }
    if network := model.network:
        described.setdefault("family", network.models[0].architecture.family)
        described |= {
            "parameters": sum(array.size for array in jax.tree.leaves(network.params)),
            "parameter_bytes_per_device": bytes_per_device(network.params),
            "search": vars(network.settings),
        }
    return described
