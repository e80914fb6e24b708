"""Fits the feature weights to a dev score."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from jaxtyping import Float

from stylejax.sfst.features import FEATURES
from stylejax.sfst.model import Transducer
from stylejax.sfst.viterbi import Shape

Weights = Float[np.ndarray, " weights"]

_ROUNDS = (1.0, 0.7, 0.5)  # how far each round's trials stray, in steps
_TRIALS = 16
_STEP = 0.8  # nats
# These weigh costs of many nats, and below zero they would reward unlikely translations.
_LEXICAL, _LEXICAL_STEP, _LEXICAL_FLOOR = ("target_given_source", "source_given_target"), 0.2, 0.05


def tune(
    transducer: Transducer, dev_sources: Sequence[str], score: Callable[[list[str]], float]
) -> Transducer:
    if not dev_sources:
        return transducer
    dev = transducer.encode(dev_sources)
    shape = Shape(transducer.settings.beam)

    def named(weights: Weights) -> dict[str, float]:
        return dict(zip(FEATURES, weights.tolist(), strict=True))

    def measure(weights: Weights) -> float:
        found = transducer.search(dev, transducer.reweighted_table(named(weights)), shape)
        return score([hypotheses[0][0] for hypotheses in found])

    start = np.array([transducer.weights[name] for name in FEATURES])
    lexical = np.isin(FEATURES, _LEXICAL)
    steps = np.where(lexical, _LEXICAL_STEP, _STEP)
    floors = np.where(lexical, _LEXICAL_FLOOR, -np.inf)
    weights = climb(measure, start, steps, floors, _TRIALS)
    return transducer if weights is start else replace(transducer, weights=named(weights))


def climb(
    measure: Callable[[Weights], float], start: Weights, steps: Weights, floors: Weights, count: int
) -> Weights:
    """Moves to the mean of the best among `count` random nearby weights, a few times over.

    The single best trial owes much to chance on a small dev set; the mean of several does not.
    """
    weights, random = start, np.random.default_rng(0)
    for reach in _ROUNDS:
        offsets = reach * steps * random.standard_normal((count // 2, len(steps)))
        trials = np.maximum(weights + np.vstack([offsets, -offsets]), floors)
        scores = np.array([measure(trial) for trial in trials])
        weights = trials[scores >= np.quantile(scores, 0.75)].mean(axis=0)
    return weights if measure(weights) > measure(start) else start
