import numpy as np
import pytest

from stylejax.sfst.smooth import NO_STATE, ROOT
from stylejax.sfst.statistics import corpus_statistics, perplexity


def transition_probabilities(automaton):
    """[state, symbol], with F in the column of END."""
    dense = np.zeros((len(automaton.backoff_state), automaton.arc_symbol.max() + 1))
    for state, lower in enumerate(automaton.backoff_state):
        if lower != NO_STATE:
            assert lower < state
            dense[state] = np.exp(-automaton.backoff_cost[state]) * dense[lower]
        own = automaton.arc_state == state
        dense[state, automaton.arc_symbol[own]] = np.exp(-automaton.arc_cost[own])
    return dense


@pytest.mark.parametrize("seed", range(20))
def test_every_state_satisfies_the_stochastic_constraint(random_transducer, seed):
    transducer = random_transducer(seed, count=1 + 4 * seed, order=1 + seed % 5)
    probabilities = transition_probabilities(transducer.automaton)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)
    # The unigram state can read any word and finish a segment with it.
    readable = transducer.symbols.word[(probabilities[ROOT] > 0) & transducer.symbols.closes]
    assert set(readable) == set(range(len(transducer.words)))


def test_the_constraint_holds_with_word_classes_and_copy_arcs(styler):
    np.testing.assert_allclose(transition_probabilities(styler.automaton).sum(axis=1), 1, atol=1e-5)


def test_perplexity_tells_predictable_text_from_random_text():
    rng = np.random.default_rng(0)
    noise = rng.choice(list("abcdefgh"), (200, 100)).tolist()
    assert perplexity(noise[:150], noise[150:]) == pytest.approx(8.5, abs=0.5)
    assert perplexity([list("abc")] * 100, [list("abc")]) == pytest.approx(1, abs=0.05)


def test_corpus_statistics(styler):
    train = ["a b", "a b", "a c d"], ["x", "y", "x z"]
    table = corpus_statistics(styler, train, (["a b", "a e"], ["x", "x"]))
    assert table["train"]["different_pairs"] == 3
    assert table["train"]["source"] == {
        "different_sentences": 2,
        "mean_length": 7 / 3,
        "vocabulary": 4,
        "singletons": 2,
    }
    assert table["test"]["training_independent"] == 1
    assert (table["test"]["source"]["oov"], table["test"]["target"]["oov"]) == (1, 0)
    assert 1 < table["test"]["source"]["perplexity"] < 5
