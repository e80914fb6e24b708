"""What every family has to satisfy."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from toy import random_model

from stylejax.data.symbols import BOS, EOS, PAD
from stylejax.models.families import FAMILIES
from stylejax.search.decoder import model_decoder
from stylejax.training.loss import cross_entropy

SOURCE = np.array([[5, 6, 5, 7, 8, EOS], [9, 4, EOS, PAD, PAD, PAD]])
TARGET = np.array([[5, 6, 10, 7, EOS], [9, 9, 4, EOS, PAD]])

each_family = pytest.mark.parametrize("family", FAMILIES)


def log_probs(model, params, source, target):
    apply = jax.jit(lambda *inputs: model.apply(*inputs).mixed_logits())
    return np.asarray(jax.nn.log_softmax(apply(params, source, target)))


@each_family
@pytest.mark.parametrize("copying", [False, True])
def test_steps_equal_teacher_forcing_while_beams_change_places(family, copying):
    model, params = random_model(family, copying)
    random, (batch, beam, steps) = np.random.default_rng(0), (2, 3, 6)
    state = jax.jit(lambda: model_decoder(model, params, SOURCE, beam, steps).state)()
    step = jax.jit(lambda *inputs: model.apply(params, *inputs, method="step"))

    written = np.zeros((batch, beam, 0), int)
    for position in range(steps):
        parents = random.integers(beam, size=(batch, beam))
        tokens = random.integers(4, 10, (batch, beam)) if position else np.full((batch, beam), BOS)
        written = np.dstack([np.take_along_axis(written, parents[..., None], axis=1), tokens])
        logits, state = step(state, tokens, parents, jnp.array(position))

    targets = np.pad(written.reshape(-1, steps)[:, 1:], ((0, 0), (0, 1)), constant_values=EOS)
    forced = log_probs(model, params, SOURCE.repeat(beam, axis=0), targets)[:, -1]
    np.testing.assert_allclose(jax.nn.log_softmax(logits).reshape(forced.shape), forced, atol=1e-4)


@each_family
def test_padding_and_neighbours_change_nothing(family):
    model, params = random_model(family)
    alone = log_probs(model, params, SOURCE[1:, :3], TARGET[1:, :4])
    np.testing.assert_allclose(log_probs(model, params, SOURCE, TARGET)[1:, :4], alone, atol=1e-4)


@each_family
def test_a_row_of_padding_leaves_bfloat16_gradients_finite(family):
    model, params = random_model(family, dtype="bfloat16", dropout=0.1, inner_dropout=0.1)
    source, target = (np.pad(tokens, ((0, 1), (0, 0))) for tokens in (SOURCE, TARGET))

    def loss(params):
        prediction = model.apply(params, source, target, rngs={"dropout": jax.random.key(0)})
        return cross_entropy(prediction, target, 0.1).loss

    value, gradients = jax.jit(jax.value_and_grad(loss))(params)
    assert np.isfinite(value)
    assert all(np.isfinite(g).all() and g.dtype == "float32" for g in jax.tree.leaves(gradients))


def test_the_loss_and_search_see_the_same_copy_mixture():
    model, params = random_model()
    picked = np.take_along_axis(log_probs(model, params, SOURCE, TARGET), TARGET[..., None], -1)
    totals = jax.jit(lambda: cross_entropy(model.apply(params, SOURCE, TARGET), TARGET, 0.0))()
    assert totals.tokens == 9
    assert totals.loss == pytest.approx(-picked[TARGET != PAD].sum(), rel=1e-5)
