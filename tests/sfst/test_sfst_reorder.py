import itertools
import random

import numpy as np
import pytest

from stylejax.sfst.model import Transducer
from stylejax.sfst.reorder import best_permutation
from stylejax.sfst.settings import SfstSettings
from stylejax.sfst.train import train_transducer


def tree_orders(tokens):
    if len(tokens) == 1:
        yield tokens
    for split in range(1, len(tokens)):
        for left, right in itertools.product(
            tree_orders(tokens[:split]), tree_orders(tokens[split:])
        ):
            yield from (left + right, right + left)


def test_the_permutation_is_the_best_of_all_tree_orders():
    gains = np.random.default_rng(0).normal(size=(20, 5, 5)).astype(np.float32)
    gains = np.triu(gains, 1)
    orders = set(tree_orders(tuple(range(5))))
    for gain, found in zip(gains, best_permutation(gains.transpose(1, 2, 0)).T, strict=True):
        totals = {o: sum(gain[i, j] for j, i in itertools.combinations(o, 2)) for o in orders}
        assert totals[tuple(found)] == pytest.approx(max(totals.values()), abs=1e-5)


def test_a_word_learns_to_move_beyond_the_reach_of_the_ngram(tmp_path):
    rng = random.Random(0)
    sources, targets, links = [], [], []
    for _ in range(400):
        rest = rng.choices("abcdefgh", k=rng.randint(7, 12))
        first = rng.choice(["mover", "stayer"])
        order = [*range(1, len(rest) + 1), 0] if first == "mover" else range(len(rest) + 1)
        sources.append(" ".join([first, *rest]))
        targets.append(" ".join("t" + [first, *rest][i] for i in order))
        links.append(" ".join(f"{i}-{j}" for j, i in enumerate(order)))
    (tmp_path / "links").write_text("\n".join(links[:380]))
    settings = SfstSettings(alignments=str(tmp_path / "links"))
    train_transducer(sources[:380], targets[:380], "13a", settings).save(tmp_path / "model")
    transducer = Transducer.load(tmp_path / "model")
    assert [found[0][0] for found in transducer.translate(sources[380:])] == targets[380:]
    assert len(transducer.translate(["a b " * 100])[0][0][0].split()) == 200


def test_no_reordering_is_kept_where_the_order_is_random_noise(random_transducer):
    assert len(random_transducer(0, count=300, reorder=True).reordering) == 0
