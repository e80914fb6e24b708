import jax
import numpy as np
import pytest

from stylejax.search.top_k import best_tokens


@pytest.mark.parametrize(
    ("beam", "size", "k"), [(1, 7, 1), (5, 300, 5), (3, 1024, 6), (2, 130, 9), (2, 9001, 3)]
)
def test_two_stages_equal_a_full_sort(beam, size, k):
    logits = np.random.default_rng(size).normal(size=(20, beam, size)).astype("f4")
    logits[0, 0, :k] += 10  # all in one chunk
    logits[1, 0, -1] += 10  # in the last, which may be short
    values, tokens = jax.jit(best_tokens, static_argnums=1)(logits, k)

    expected = np.argsort(-logits, axis=-1)[..., :k]
    np.testing.assert_array_equal(tokens, expected)
    np.testing.assert_array_equal(values, np.take_along_axis(logits, expected, axis=-1))
