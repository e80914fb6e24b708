import numpy as np

from stylejax.data.batches import Batch
from stylejax.data.scramble import scrambled
from stylejax.data.symbols import EOS, PAD


def test_only_copied_stretches_change_and_they_stay_copies():
    copied = list(range(400, 410))
    source = np.tile([500, *copied, EOS, 5], (200, 1))
    target = np.tile([*copied, 501, EOS, PAD], (200, 1))
    new = scrambled(Batch(source, target), 0.5, 600, np.random.default_rng(0))

    assert 0.35 < (new.source != source).any(axis=1).mean() < 0.65
    np.testing.assert_array_equal(new.source[:, 1:11], new.target[:, :10])
    np.testing.assert_array_equal(new.source[:, [0, 11, 12]], source[:, [0, 11, 12]])
    np.testing.assert_array_equal(new.target[:, 10:], target[:, 10:])
    assert (source[:, 1:11] == copied).all() and new.source.max() < 600
