import numpy as np
import pytest
from toy import random_model

from stylejax.data.symbols import EOS
from stylejax.data.tokens import padded
from stylejax.search.batch import Dials, Plan, search_batch
from stylejax.search.rules import Rules


@pytest.mark.parametrize(
    ("copying", "rules"),
    [(True, Rules()), (False, Rules(opening=3, no_repeat_ngram_size=3, repetition_penalty=1.2))],
)
def test_drafting_gives_exactly_the_greedy_output(copying, rules):
    """A sentence alone is drafted, and one in a batch is not. The bonus varies how often the
    draft is right, from hardly ever to always."""
    model, params = random_model(copying=copying, vocabulary_size=40)
    random, plan = np.random.default_rng(0), Plan((model,), beam=1, steps=30, rules=rules)
    lines = [[*random.integers(3, 40, length), EOS] for length in random.integers(1, 24, 12)]
    source, caps, seeds = padded(lines, 12, 24), random.integers(3, 31, 12), np.zeros(12, "u4")
    for bonus in (0.0, 2.0, 4.0, 30.0):
        batch = search_batch((params,), source, caps, seeds, Dials(bonus), plan)
        for row in range(12):
            own = (x[row : row + 1] for x in (source, caps, seeds))
            alone = search_batch((params,), *own, Dials(bonus), plan)
            np.testing.assert_array_equal(alone.tokens[0], batch.tokens[row])
            np.testing.assert_allclose(alone.scores[0], batch.scores[row], rtol=1e-4, atol=1e-5)
