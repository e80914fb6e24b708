import numpy as np
import optax
import pytest

from stylejax.models.interface import Prediction
from stylejax.training.loss import cross_entropy


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
def test_it_equals_optax_on_the_tokens_that_are_not_padding(smoothing):
    logits = np.random.default_rng(0).normal(size=(2, 3, 7)).astype("f4")
    target = np.array([[4, 5, 2], [6, 2, 0]])
    expected = optax.softmax_cross_entropy(
        logits, optax.smooth_labels(np.eye(7)[target], smoothing)
    )
    totals = cross_entropy(Prediction(logits, None), target, smoothing)
    assert totals.tokens == 5
    assert totals.loss == pytest.approx(float(expected[target != 0].sum()), rel=1e-5)
