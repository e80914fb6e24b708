import numpy as np

from stylejax.data.packing import Encoded, PackedBatches

LENGTHS = np.random.default_rng(0).integers(5, 60, 500).tolist()
TEXTS = [Encoded([number + 1] * length, 3) for number, length in enumerate(LENGTHS)]


def test_an_epoch_shows_each_text_once_with_little_padding():
    batches = PackedBatches(TEXTS, 128, rows=4, seed=1)
    epoch = [batches[step] for step in range(len(batches), 2 * len(batches))]
    tokens, positions, sides, texts = np.concatenate(epoch, axis=1)
    real = texts > 0
    assert np.bincount(texts[real] - 1).tolist() == LENGTHS
    assert (tokens == texts).all() and (sides == (positions >= 3)).all()
    assert real.mean() > 0.93


def test_a_batch_is_a_function_of_seed_and_step():
    first, same, other = (PackedBatches(TEXTS, 128, 4, seed) for seed in (1, 1, 2))
    assert np.array_equal(first[40], same[40])
    assert not np.array_equal(first[40], other[40])
    assert not np.array_equal(first[0], first[len(first)])
