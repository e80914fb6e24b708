"""Whether one system's gain over another could be chance: the paired bootstrap (Koehn 2004)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stylejax.evaluation.metrics import Evaluator, References
from stylejax.evaluation.statistics import Summed

# sacrebleu's, so that p-values equal those of `sacrebleu --paired-bs`.
_RESAMPLES, _SEED = 1000, 12345
_RESAMPLES_AT_ONCE = 50


@dataclass(frozen=True)
class Comparison:
    """A system's score minus the baseline's, its 95% interval, and the two-sided p-value."""

    gain: float
    low: float
    high: float
    p_value: float


def compare(metric: Summed, baseline: np.ndarray, system: np.ndarray) -> Comparison:
    """Compares the [sentence, statistic] counts of two systems on the same resampled test sets."""

    def gain(totals: np.ndarray) -> float:
        of_baseline, of_system = np.split(totals, 2)
        return metric.score(of_system) - metric.score(of_baseline)

    both = np.hstack([baseline, system]).astype(float)
    gains = np.array([gain(totals) for totals in _resampled_totals(both)])
    observed = gain(both.sum(axis=0))
    low, high = np.percentile(gains, [2.5, 97.5]).tolist()
    # Centred, the differences show what chance alone would give. Counting ties makes p equal 1
    # for identical systems.
    by_chance = np.abs(gains) - np.abs(gains).mean()
    p_value = (int(np.sum(by_chance >= abs(observed))) + 1) / (_RESAMPLES + 1)
    return Comparison(observed, low, high, p_value)


def gain_interval(
    metric: str,
    sources: Sequence[str],
    baseline: Sequence[str],
    outputs: Sequence[str],
    references: References,
    lowercase: bool = False,
    tokenize: str | None = None,
) -> tuple[float, float]:
    """The 95% interval of the outputs' score minus the baseline's. For `wer`, below 0 is better."""
    evaluator = Evaluator(sources, references, lowercase, tokenize)
    of_baseline, of_outputs = evaluator.count([baseline, outputs], [metric])
    comparison = compare(evaluator.metric(metric), of_baseline[metric], of_outputs[metric])
    return comparison.low, comparison.high


def _resampled_totals(counts: np.ndarray) -> np.ndarray:
    """Sums of sentences drawn with replacement, as products with how often each was drawn."""
    generator = np.random.default_rng(_SEED)
    size = len(counts)
    totals = []
    for _ in range(_RESAMPLES // _RESAMPLES_AT_ONCE):
        draws = generator.integers(size, size=(_RESAMPLES_AT_ONCE, size))
        totals.append(np.stack([np.bincount(draw, minlength=size) for draw in draws]) @ counts)
    return np.concatenate(totals)
