"""What every family has to satisfy."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from toy import random_model

from stylejax.data.symbols import BOS, EOS, PAD
from stylejax.models.families import FAMILIES
from stylejax.models.interface import Architecture, initial_params
from stylejax.pipeline.config import load_config, settings_from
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
        decoded, state = step(state, tokens, parents, jnp.array(position))

    logits = jax.jit(lambda: model.apply(params, decoded, method="predict").mixed_logits())()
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


@each_family
def test_tags_after_the_source_steer_every_position(family):
    model, params = random_model(family)
    one, other = (np.array([[*[5] * 20, EOS, tag]]) for tag in (6, 7))
    difference = log_probs(model, params, one, TARGET[:1]) - log_probs(
        model, params, other, TARGET[:1]
    )
    assert np.abs(difference).max(axis=-1).min() > 0.01


def dense(inputs, outputs):
    return (inputs + 1) * outputs


def lstm(inputs, size):
    return dense(inputs + size, 4 * size)


NORM, ATTENTION, FEED_FORWARD = 2 * 512, 4 * dense(512, 512), dense(512, 2048) + dense(2048, 512)
# Counted from the paper's description, without the tied embeddings and the output bias.
PAPER_SIZES = {
    "transformer": 6 * (ATTENTION + FEED_FORWARD + 2 * NORM)
    + 6 * (2 * ATTENTION + FEED_FORWARD + 3 * NORM)
    + 2 * NORM,
    "lstm": (2 * lstm(512, 512) + 3 * lstm(1024, 1024))  # the encoder
    + (lstm(512 + 1024, 1024) + 3 * lstm(1024, 1024))  # the decoder, with input feeding
    + 8 * (dense(1024, 1024) + 2 * 1024)  # its first states
    + (2 * dense(1024, 1024) + 1024)  # attention
    + (dense(2048, 1024) + 2 * 1024)  # state and context together
    + dense(1024, 512),
    "conv": 16 * dense(3 * 512, 2 * 512) + 2 * (256 * 512 + dense(512, 512) + NORM),
}


@each_family
def test_the_paper_models_have_the_parameters_that_their_descriptions_imply(family):
    config = load_config(f"paper:{family}")
    architecture = settings_from(Architecture, config.model, vocabulary_size=config.vocabulary.size)
    shapes = jax.eval_shape(
        lambda: initial_params(FAMILIES[family](architecture), jax.random.key(0))
    )
    assert sum(x.size for x in jax.tree.leaves(shapes)) == PAPER_SIZES[family] + dense(512, 32_000)
