import jax
import jax.numpy as jnp
import numpy as np
import pytest

from stylejax.data.symbols import BOS, EOS
from stylejax.models import cursor
from stylejax.models.layers import Dropout
from stylejax.models.products import product


@pytest.mark.parametrize(
    ("formula", "left", "right"),
    [
        ("...i,io->...o", (2, 3, 4), (4, 6)),
        ("...i,io->...o", (2, 3, 6), (6, 4)),
        ("...d,vd->...v", (2, 3, 4), (7, 4)),
        ("...d,vd->...v", (2, 3, 4), (4, 4)),
        ("bhqd,bhkd->bhqk", (2, 2, 3, 4), (2, 2, 5, 4)),
    ],
)
def test_product_has_the_gradients_of_einsum(formula, left, right):
    random = np.random.default_rng(0)
    operands = [jnp.asarray(random.normal(size=shape)) for shape in (left, right)]

    def gradients(multiply):
        return jax.jit(jax.grad(lambda xs: jnp.sin(multiply(*xs)).sum()))(operands)

    ours = gradients(lambda a, b: product(formula, a, b, "float32"))
    for got, expected in zip(ours, gradients(lambda a, b: jnp.einsum(formula, a, b)), strict=True):
        np.testing.assert_allclose(got, expected, atol=1e-5)


def test_dropout_is_unbiased_and_uncorrelated():
    def dropped(seed):
        key = jax.random.key(seed, impl="rbg")
        return np.asarray(Dropout(0.25).apply({}, jnp.ones(200_000), rngs={"dropout": key}))

    first, second = dropped(0), dropped(1)
    assert (first == 0).mean() == pytest.approx(0.25, abs=0.005)
    assert first.mean() == pytest.approx(1, abs=0.01)
    for other in (second, np.roll(first, 1), np.roll(first, 128)):
        assert abs(np.corrcoef(first, other)[0, 1]) < 0.01
    assert (Dropout(0.25).apply({}, jnp.ones(9)) == 1).all()


def test_the_cursor_follows_a_copy_through_repeats_and_a_substitution():
    source, written = np.array([[5, 6, 5, 7, 8, 9, EOS]]), np.array([[BOS, 5, 6, 5, 99, 8, 9]])
    match = cursor.matches(source, written)
    cursors = cursor.advanced(cursor.cursors_before(match), match)
    assert cursors[0].argmax(axis=-1).tolist() == list(range(7))
