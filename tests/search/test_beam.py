import itertools
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.special import log_softmax
from toy import random_model

from stylejax.data.symbols import BOS, EOS, PAD
from stylejax.models.interface import follow
from stylejax.search.beam import search
from stylejax.search.decoder import Decoder, ensemble, model_decoder, with_copy_bonus

WORDS, SIZE, STEPS = (3, 4, 5), 6, 5


def trigram_logits(seed, spread=2.0):
    return np.random.default_rng(seed).normal(0, spread, (SIZE, SIZE, SIZE)).astype("f4")


def trigram_decoder(table, batch, beam):
    def step(previous, tokens, parents, position):
        return table[follow(previous, parents), tokens], tokens

    return Decoder(jnp.full((batch, beam), BOS), step, logits=lambda output: output)


@partial(jax.jit, static_argnames="beam")
def search_trigrams(table, caps, beam, alpha=1.0, nbest=1, sampling=None, margin=np.inf):
    decoder = trigram_decoder(table, len(caps), beam)
    options = {"alpha": alpha, "nbest": nbest, "sampling": sampling, "margin": margin}
    return search(decoder, caps, beam=beam, steps=STEPS, **options)


def exhaustive(table, cap, alpha):
    log_probs, scored = log_softmax(table, axis=-1), []
    for length in range(1, cap):
        for words in itertools.product(WORDS, repeat=length):
            tokens = (BOS, BOS, *words, EOS)
            total = sum(log_probs[tokens[i : i + 3]] for i in range(length + 1))
            scored.append((total / (length + 1) ** alpha, list(words)))
    return sorted(scored, reverse=True)


def unpadded(tokens):
    return [token for token in tokens.tolist() if token != PAD]


@pytest.mark.parametrize("alpha", [0.0, 0.6, 1.0, 2.0])
@pytest.mark.parametrize("seed", range(5))
def test_a_wide_beam_equals_exhaustive_search(seed, alpha):
    table, caps = trigram_logits(seed), np.array([STEPS, 3])
    found = search_trigrams(table, caps, 128, alpha, nbest=4)
    for tokens, scores, cap in zip(*found, caps, strict=True):
        expected = exhaustive(table, cap, alpha)[:4]
        assert [unpadded(row) for row in tokens[:4]] == [words for _, words in expected]
        np.testing.assert_allclose(scores[:4], [score for score, _ in expected], rtol=1e-5)


@pytest.mark.parametrize("seed", range(10))
def test_a_beam_of_one_is_greedy(seed):
    table, tokens = trigram_logits(seed), [BOS, BOS]
    while tokens[-1] != EOS and len(tokens) < STEPS + 1:
        allowed = WORDS if len(tokens) == 2 else (EOS, *WORDS)
        tokens.append(max(allowed, key=table[tokens[-2], tokens[-1]].__getitem__))
    found = search_trigrams(table, np.array([STEPS]), 1)
    assert unpadded(found.tokens[0, 0]) == [token for token in tokens if token in WORDS]


@pytest.mark.parametrize("seed", range(10))
def test_a_margin_leads_from_greedy_search_to_the_whole_beam(seed):
    table, caps = trigram_logits(seed), np.array([STEPS])
    table[..., EOS] = -30  # so that all end at the cap, and no ending competes with a beam
    greedy, whole = (search_trigrams(table, caps, beam).tokens[0, 0] for beam in (1, 5))
    assert search_trigrams(table, caps, 5, margin=0.0).tokens[0, 0].tolist() == greedy.tolist()
    assert search_trigrams(table, caps, 5, margin=50.0).tokens[0, 0].tolist() == whole.tolist()


def test_the_best_does_not_depend_on_nbest():
    for seed in range(30):
        one, five = (
            search_trigrams(trigram_logits(seed), np.array([5]), 5, nbest=n) for n in (1, 5)
        )
        assert one.tokens[0, 0].tolist() == five.tokens[0, 0].tolist()


def test_a_model_that_wants_to_end_at_once_writes_a_token():
    table = trigram_logits(0)
    table[..., EOS] = 50
    assert len(unpadded(search_trigrams(table, np.array([STEPS]), 5).tokens[0, 0])) == 1


def test_samples_follow_the_model():
    table, rows = trigram_logits(1, spread=1.0), 4000
    keys = jax.random.split(jax.random.key(0), (rows, 1))
    found = search_trigrams(table, np.full(rows, STEPS), 1, sampling=(keys, 0.5))
    shares = np.bincount(found.tokens[:, 0, 0], minlength=SIZE)[list(WORDS)] / rows
    np.testing.assert_allclose(shares, np.exp(log_softmax(table[BOS, BOS, WORDS] / 0.5)), atol=0.03)
    scores = {tuple(words): score for score, words in exhaustive(table, STEPS, 1.0)}
    for tokens, score in zip(found.tokens[:50, 0], found.scores[:50, 0], strict=True):
        assert score == pytest.approx(scores[tuple(unpadded(tokens))], rel=1e-5)


def test_an_ensemble_averages_probabilities():
    first, second = trigram_logits(0), trigram_logits(1)
    mean = np.log((np.exp(log_softmax(first, -1)) + np.exp(log_softmax(second, -1))) / 2)
    decoder = ensemble([trigram_decoder(jnp.asarray(table), 1, 128) for table in (first, second)])
    found = search(decoder, jnp.array([STEPS]), beam=128, steps=STEPS)
    score, words = exhaustive(mean, STEPS, 1.0)[0]
    assert unpadded(found.tokens[0, 0]) == words
    assert found.scores[0, 0] == pytest.approx(score, rel=1e-5)


def test_teacher_forcing_gives_a_hypothesis_the_score_that_search_did():
    model, params = random_model()
    source = np.array([[5, 6, 7, 5, EOS]])

    @jax.jit
    def run():
        decoder = model_decoder(model, params, source, 4, 8)
        return search(decoder, jnp.array([8]), beam=4, steps=8, nbest=4)

    (tokens,), (scores,) = jax.device_get(run())
    lengths = (tokens != PAD).sum(axis=1)
    targets = np.where(np.arange(8) == lengths[:, None], EOS, tokens)
    logits = jax.jit(lambda: model.apply(params, source.repeat(4, 0), targets).mixed_logits())()
    picked = np.take_along_axis(log_softmax(logits, axis=-1), targets[..., None], axis=-1)[..., 0]
    np.testing.assert_allclose(
        scores, (picked * (targets != PAD)).sum(1) / (lengths + 1), rtol=1e-4
    )


def test_a_large_copy_bonus_returns_the_source():
    source = jnp.array([[3, 3, 4, 3, EOS], [5, 4, EOS, PAD, PAD]])
    decoder = with_copy_bonus(
        trigram_decoder(jnp.asarray(trigram_logits(0)), 2, 3), source, 3, 40.0
    )
    found = search(decoder, jnp.array([9, 9]), beam=3, steps=9)
    assert [unpadded(row) for row in found.tokens[:, 0]] == [[3, 3, 4, 3], [5, 4]]
