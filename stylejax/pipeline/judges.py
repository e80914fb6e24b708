"""The evaluators that a config names, with their scores cached as stages."""

from functools import cache, partial
from pathlib import Path

from ml_collections import ConfigDict

from stylejax.data.ratings import CRITERIA, Texts
from stylejax.evaluation.learned import Judge, load_judge
from stylejax.evaluation.regressor import open_metric
from stylejax.pipeline.stages import Stage


def config_judges(config: ConfigDict, stages: Path) -> list[Judge]:
    """Refuses a wrong evaluator at once, but loads one only when a score is missing."""

    def judge(criterion: str, path: str) -> Judge:
        identity = open_metric(path, criterion)[0]["identity"]
        loaded = cache(partial(load_judge, path, criterion, config.precision))

        def scores(texts: Texts) -> list[float]:
            inputs = [identity, config.precision, texts]
            stage = Stage(
                stages, criterion, inputs, lambda _: loaded().scores(texts), together=True
            )
            return stage.result

        return Judge(criterion, identity, scores)

    return [judge(name, path) for name in CRITERIA if (path := config.evaluators[name])]
