"""What `results.json` holds: a model's scores, beside those of the unchanged input."""

import logging
from statistics import fmean
from typing import Any

import jax

from stylejax.data.corpus import sample_indices
from stylejax.evaluation.metrics import Evaluator
from stylejax.evaluation.significance import gain_interval
from stylejax.pipeline.run import Direction, Run
from stylejax.rewriting.model import Model
from stylejax.runtime.mesh import bytes_per_device

logger = logging.getLogger(__name__)
_EXAMPLES = 4


def assess(run: Run, model: Model, so_far: dict[str, Any]) -> dict[str, Any]:
    """Without pairs there is nothing to score."""
    results = {"source": model.source, "target": model.target, **_description(model)}
    if not run.has_pairs:
        return results | so_far
    main, *others = run.directions
    test, outputs = main.corpus.test, test_outputs(run, model, main)
    low, high = gain_interval(
        main.metric, test.sources, test.sources, outputs, test.references, **main.scoring
    )
    copy = fmean(each.score_dev(each.dev.sources) for each in run.directions)
    dev = {"model": dev_score(run, model), "copy": copy}
    results |= {
        "pairs": len(main.corpus.train),
        "metric": main.metric,
        **_beside_copy(run, model, main),
        "gain_interval": [low, high],
        "beats_copy_on_dev": dev["model"] > dev["copy"],
        "other_targets": {each.corpus.target: _beside_copy(run, model, each) for each in others},
        "examples": [
            {"source": test.sources[i], "output": outputs[i], "reference": test.references[0][i]}
            for i in sample_indices(len(test), _EXAMPLES, run.config.data.seed)
        ],
    }
    # Selection negates error rates, so that higher is better; a reader wants them as they are.
    dev = {name: abs(score) for name, score in (dev | so_far.get("dev", {})).items()}
    return results | so_far | {"dev": dev}


def dev_score(run: Run, model: Model) -> float:
    inputs = [model.identity, run.dev_key]
    return run.stage("dev", inputs, lambda _: run.score_on_dev(model), together=True).result


def test_outputs(run: Run, model: Model, direction: Direction, beam: int = 0) -> list[str]:
    """With a beam of 0, the model's own."""
    sources, target = direction.corpus.test.sources, direction.corpus.target

    def build(_: object) -> list[str]:
        logger.info("Rewriting the %d test sentences.", len(sources))
        return model.rewriter(target).rewrite(sources, beam=beam or None)

    inputs = [model.identity, target, sources, beam]
    return run.stage("test", inputs, build, together=True).result if sources else []


def test_scores(run: Run, direction: Direction, outputs: list[str]) -> dict[str, Any]:
    test = direction.corpus.test
    evaluator = Evaluator(test.sources, test.references, judges=run.judges, **direction.scoring)
    return evaluator.evaluate(outputs)


def _beside_copy(run: Run, model: Model, direction: Direction) -> dict[str, Any]:
    return {
        "test": test_scores(run, direction, test_outputs(run, model, direction)),
        "copy": test_scores(run, direction, direction.corpus.test.sources),
    }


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
        described |= network_size(network.params) | {"search": vars(network.settings)}
    return described


def network_size(params: Any) -> dict[str, Any]:
    return {
        "parameters": sum(array.size for array in jax.tree.leaves(params)),
        "parameter_bytes_per_device": bytes_per_device(params),
    }
