import jax
import numpy as np
import pytest

from stylejax.search.top_k import best_continuations


@pytest.mark.parametrize(("beam", "size", "k"), [(1, 7, 1), (5, 300, 5), (3, 1024, 6), (2, 130, 9)])
def test_two_stages_equal_a_full_sort(beam, size, k):
    random = np.random.default_rng(size)
    logits, offsets = random.normal(size=(20, beam, size)), random.normal(size=(20, beam))
    logits[0, 0, :k] += 10  # all in one chunk
    values, beams, tokens = jax.jit(best_continuations, static_argnums=2)(logits, offsets, k)

    flat = (logits + offsets[..., None]).reshape(20, -1)
    expected = np.argsort(-flat, axis=1)[:, :k]
    np.testing.assert_array_equal(beams * size + tokens, expected)
    np.testing.assert_allclose(values, np.take_along_axis(flat, expected, axis=1), rtol=1e-5)
