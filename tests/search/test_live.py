"""The shortcuts of a large model on a CPU, taken here by a tiny one."""

import jax
import numpy as np
import pytest
from toy import random_model

from stylejax.data.symbols import EOS, PAD
from stylejax.models import cache
from stylejax.models.families import FAMILIES
from stylejax.search.beam import search
from stylejax.search.decoder import model_decoder, with_copy_bonus

BEAM, STEPS = 3, 9


@pytest.mark.parametrize("family", FAMILIES)
def test_live_beams_and_a_cache_in_parts_give_what_all_beams_do(family, monkeypatch):
    model, params = random_model(family)
    source = np.random.default_rng(0).integers(4, 10, (5, 6))
    source[:, -1], source[0, 2:] = EOS, (EOS, PAD, PAD, PAD)
    caps = np.array([4, 9, 0, 6, 9])  # so that rows end at different steps

    def found(chunk):
        decoder = model_decoder(model, params, source, BEAM, STEPS)
        decoder = with_copy_bonus(decoder, source, BEAM, 1.0)
        return search(decoder, caps, beam=BEAM, steps=STEPS, margin=1.0, chunk=chunk)

    expected = jax.jit(lambda: found(0))()
    monkeypatch.setattr(cache, "_WORTH_PARTING", 0)
    monkeypatch.setattr(cache, "_SHORTEST_PART", 4)
    tokens, scores = jax.jit(lambda: found(4))()
    is_found = np.isfinite(expected.scores)
    assert is_found[:, 0].tolist() == (caps > 0).tolist()
    np.testing.assert_array_equal(tokens[is_found], expected.tokens[is_found])
    np.testing.assert_allclose(scores, expected.scores, rtol=1e-4)
