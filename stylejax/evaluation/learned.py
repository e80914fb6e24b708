"""What the learned metrics are asked about an output. Only loading one imports JAX."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from stylejax.data.ratings import CRITERIA, Texts
from stylejax.rewriting.rerank import CANDIDATES, RerankingEngine, Scorer, check_reranking
from stylejax.rewriting.rewriter import Rewriter


class Judge(NamedTuple):
    """A learned metric, as those who use it see it."""

    criterion: str
    identity: str
    scores: Callable[[Texts], list[float]]

    def judge(
        self, originals: Sequence[Sequence[str]], outputs: Sequence[str]
    ) -> Float[np.ndarray, " output"]:
        """Meaning is the mean over an output's originals. The other criteria ignore them."""
        if len(CRITERIA[self.criterion]) == 1:
            return np.array(self.scores([(output,) for output in outputs]))
        groups = list(zip(originals, outputs, strict=True))
        scores = iter(self.scores([(each, output) for group, output in groups for each in group]))
        return np.array([np.mean([next(scores) for _ in group]) for group, _ in groups])


def load_judge(path: str | Path, criterion: str | None = None, precision: str = "auto") -> Judge:
    from stylejax.evaluation.regressor import LearnedMetric

    metric = LearnedMetric.load(path, criterion, precision)
    return Judge(metric.criterion, metric.identity, metric.scores)


def load_judges(paths: Mapping[str, str | Path | None]) -> list[Judge]:
    """Given the evaluator, if any, of each criterion."""
    return [load_judge(path, criterion) for criterion, path in paths.items() if path]


def reranked(
    rewriter: Rewriter,
    weights: Mapping[str, float],
    candidates: int = CANDIDATES,
    precision: str = "auto",
) -> Rewriter:
    """A rewriter that chooses among each sentence's best `candidates`, by their log-probability
    plus the score of each evaluator in `weights` times its weight."""
    check_reranking(weights.values(), candidates)

    def scorer(judge: Judge) -> Scorer:
        return lambda sources, outputs: judge.judge([[source] for source in sources], outputs)

    scorers = [(scorer(load_judge(path, None, precision)), w) for path, w in weights.items()]
    return Rewriter(RerankingEngine(rewriter.engine, scorers, candidates), rewriter.profile)
