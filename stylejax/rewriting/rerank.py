"""Choosing among an engine's best hypotheses with scorers that it knows nothing of."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real

import numpy as np
from jaxtyping import Float

from stylejax.errors import UserError
from stylejax.rewriting.engine import Engine, Ranked, SearchOptions

Scorer = Callable[[list[str], list[str]], Float[np.ndarray, " output"]]  # of sources and outputs
CANDIDATES, _MOST_CANDIDATES = 5, 100


@dataclass(frozen=True)
class RerankingEngine:
    """Only the order changes: each hypothesis keeps its log-probability as its score."""

    engine: Engine
    scorers: Sequence[tuple[Scorer, float]]  # each with its weight
    candidates: int

    def translate(
        self, sentences: Sequence[str], options: SearchOptions
    ) -> Iterable[tuple[int, Ranked]]:
        # A pool that grew with `nbest` would let it change the first line.
        if options.nbest > self.candidates:
            raise UserError(
                f"nbest is {options.nbest}, but only {self.candidates} candidates are reranked. "
                "Ask for more candidates."
            )
        found = dict(self.engine.translate(sentences, replace(options, nbest=self.candidates)))
        pools = [found[index] for index in range(len(sentences))]
        sources = [source for source, pool in zip(sentences, pools, strict=True) for _ in pool]
        texts = (text for pool in pools for text, _ in pool)
        # An empty hypothesis stands for its source, as it will in the output.
        outputs = [text.strip() or source for text, source in zip(texts, sources, strict=True)]
        totals = np.array([score for pool in pools for _, score in pool])
        for scorer, weight in self.scorers:
            totals += weight * scorer(sources, outputs)
        by_pool = np.split(totals, np.cumsum([len(pool) for pool in pools])[:-1])
        return enumerate(
            [pool[i] for i in np.argsort(-own, kind="stable")[: options.nbest]]
            for pool, own in zip(pools, by_pool, strict=True)
        )


def check_reranking(weights: Iterable[float], candidates: int) -> None:
    if not (isinstance(candidates, Integral) and 2 <= candidates <= _MOST_CANDIDATES):
        raise UserError(
            f"candidates is {candidates!r}. Give a whole number from 2 to {_MOST_CANDIDATES}."
        )
    for weight in weights:
        if not (isinstance(weight, Real) and math.isfinite(weight)):
            raise UserError(f"An evaluator's weight is {weight!r}. Give a number, such as 1 or -2.")
