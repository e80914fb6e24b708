"""Teaches a model to copy what it has never seen.

Text has few URLs, emoji or foreign words, and a small model that meets one starts to make things
up. So in some pairs, a stretch that the target copies turns into random tokens on both sides.
"""

import numpy as np

from stylejax.data.batches import Batch
from stylejax.data.controls import TAGS

_LONGEST = 24  # tokens
_ANCHOR = 3  # so many tokens in a row have to match before a stretch counts as copied
_BYTES = 256  # the first ordinary tokens; most unseen text is spelled with them


def scrambled(
    batch: Batch, share: float, vocabulary_size: int, random: np.random.Generator
) -> Batch:
    source, target = np.array(batch.source), np.array(batch.target)
    for row in np.flatnonzero(random.random(len(source)) < share):
        same = (source[row, :, None] == target[row]) & (target[row] >= TAGS.stop)
        anchors = same
        for _ in range(_ANCHOR - 1):
            anchors = anchors[:-1, :-1] & anchors[1:, 1:]
        if anchors.any():
            i, j = random.choice(np.argwhere(anchors))
            length = random.integers(1, _LONGEST + 1)
            length = min(length, same[i:, j:].diagonal().cumprod().sum())
            limits = np.where(random.random(length) < 0.6, TAGS.stop + _BYTES, vocabulary_size)
            tokens = random.integers(TAGS.stop, limits)
            source[row, i : i + length] = target[row, j : j + length] = tokens
    return Batch(source, target)
