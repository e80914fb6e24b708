"""How well a learned metric agrees with the scores that people gave."""

import numpy as np
from numpy.typing import ArrayLike

_RESAMPLES = 1000


def pearson(predictions: ArrayLike, scores: ArrayLike) -> float:
    """0 if either side is constant."""
    both = np.array([predictions, scores])
    return float(np.corrcoef(both)[0, 1]) if np.ptp(both, axis=1).all() else 0.0


def agreement(predictions: ArrayLike, scores: ArrayLike) -> dict[str, float]:
    """Pearson's r, the ends of its 95% bootstrap interval, and the mean absolute error."""
    both, random = np.array([predictions, scores]), np.random.default_rng(0)
    resampled = [pearson(*random.choice(both, both.shape[1], axis=1)) for _ in range(_RESAMPLES)]
    low, high = np.percentile(resampled, [2.5, 97.5]).tolist()
    error = float(np.abs(both[0] - both[1]).mean())
    return {"pearson": pearson(*both), "low": low, "high": high, "absolute_error": error}
