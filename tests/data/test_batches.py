from collections import Counter

import numpy as np
import pytest
from toy import sentences

from stylejax.data.batches import Batches, bucket_lengths, pair_lengths
from stylejax.data.tokens import Example, TokenPairs
from stylejax.data.vocabulary import OwnVocabulary
from stylejax.runtime.mesh import make_mesh, placed_batch

VOCABULARY = OwnVocabulary.learn(sentences(100, 0), 400, fold_case=True)


def mixed_lengths(count, seed):
    lines = sentences(count, seed)
    return [Example(f"{line} " * (1 + n % 7), f"{n} {line}") for n, line in enumerate(lines)]


def shown(batches, steps):
    rows = [pair for step in steps for pair in zip(*batches[step], strict=True) if pair[0].any()]
    return [Example(*VOCABULARY.decode([side.tolist() for side in pair])) for pair in rows]


@pytest.mark.parametrize("seed", range(3))
def test_an_epoch_shows_each_pair_as_often_as_its_corpus_is_listed(seed):
    large, small = mixed_lengths(150, seed), mixed_lengths(11, seed + 10)
    once, twice = (TokenPairs.write(p, VOCABULARY) for p in (large, small))
    corpora = [once, twice, twice]
    batches = Batches(corpora, 200, seed, bucket_lengths(pair_lengths(corpora), 3))

    size = len(batches)
    first, second = shown(batches, range(size)), shown(batches, range(size, 2 * size))
    assert Counter(first) == Counter(second) == Counter(large + 2 * small)
    assert first != second
    shapes = {batches[step].source.shape for step in range(1000)}
    assert len(shapes) <= 3


def test_a_batch_depends_on_seed_and_step_alone():
    corpus = TokenPairs.write(mixed_lengths(80, 0), VOCABULARY)
    walked, fresh, other = (Batches([corpus], 256, seed, (32, 96)) for seed in (1, 1, 2))
    shown(walked, range(90))
    assert shown(walked, [57]) == shown(fresh, [57]) != shown(other, [57])


def test_buckets_cover_the_longest_and_follow_the_crowd():
    assert bucket_lengths(np.array([15] * 500 + [60] * 200 + [250]), most=4) == (16, 64, 256)
    assert bucket_lengths(np.array([15] * 500 + [60]), most=1) == (64,)


@pytest.mark.parametrize("hosts", [1, 2, 3, 8])
def test_the_shares_of_any_number_of_hosts_add_up_to_the_batch(hosts):
    corpus = TokenPairs.write(mixed_lengths(80, hosts), VOCABULARY)
    batches, mesh = Batches([corpus], 200, 0, (32, 96)), make_mesh()
    for step in range(len(batches)):
        rows = np.asarray(placed_batch(batches[step], mesh, parts=hosts).source)
        shares = np.split(rows, hosts)  # as a sharding cuts it
        real = [row.tolist() for share in shares for row in share if row.any()]
        assert real == [row.tolist() for row in batches[step].source if row.any()]
