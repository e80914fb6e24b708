"""The shortcuts of a large model on a CPU, taken here by a tiny one."""

from dataclasses import replace

import jax
import numpy as np
import pytest
from toy import random_model, sentences

from stylejax.data.symbols import EOS, PAD
from stylejax.data.vocabulary import OwnVocabulary
from stylejax.models import cache
from stylejax.models.families import FAMILIES
from stylejax.rewriting import neural
from stylejax.rewriting.engine import SearchOptions
from stylejax.rewriting.neural import NeuralEngine, SearchSettings
from stylejax.search.beam import search
from stylejax.search.decoder import model_decoder, with_copy_bonus
from stylejax.search.rules import Rules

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


def test_a_pruned_output_leads_its_nbest_list(monkeypatch):
    lines = sentences(12, seed=0)
    vocabulary = OwnVocabulary.learn(lines, 300, fold_case=False)
    model, params = random_model(copying=False, vocabulary_size=len(vocabulary))
    params = jax.tree.map(lambda x: 3 * x, params)  # so that beams differ widely
    engine = NeuralEngine((model,), (params,), vocabulary, SearchSettings(), Rules())

    def found(engine, nbest):
        return dict(engine.translate(lines, SearchOptions(beam=3, nbest=nbest)))

    unpruned = found(engine, 1)
    monkeypatch.setattr(neural, "is_heavy", lambda width: True)
    best, lists = found(engine, 1), found(engine, 3)
    assert best != unpruned == found(replace(engine, precision="float32"), 1)
    for index, ranked in lists.items():
        texts, scores = zip(*ranked, strict=True)
        assert ranked[0] == best[index][0]
        assert len(set(texts)) == len(texts) and list(scores) == sorted(scores, reverse=True)
