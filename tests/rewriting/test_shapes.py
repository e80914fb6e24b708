import numpy as np
import pytest

from stylejax.rewriting.shapes import search_batches


@pytest.mark.parametrize("seed", range(12))
def test_every_sentence_fits_one_batch_and_the_shapes_are_few(seed):
    random = np.random.default_rng(seed)
    count, beam = (1, 3, 40, 10_000)[seed % 4], random.choice([1, 5])
    width, devices = random.choice([128, 768]), random.choice([1, 8])
    lengths = np.clip(random.lognormal(3, 0.8, count), 2, 512).astype(int).tolist()
    batches = list(search_batches(lengths, beam, width, devices))

    assert sorted(index for members, _ in batches for index in members) == list(range(count))
    for members, (rows, length) in batches:
        assert len(members) <= rows and rows % devices == 0
        assert max(lengths[index] for index in members) <= length
    assert len({shape for _, shape in batches}) <= 10
