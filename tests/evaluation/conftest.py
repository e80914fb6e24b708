import random
from types import SimpleNamespace

import pytest

WORDS = ["The", "the", "cat", "dog,", "sat", "ran", "on", "a", "mat.", "hill", "very", "far"]


@pytest.fixture(scope="module")
def texts():
    """Random sentences, and copies of them with different amounts of noise."""
    generator = random.Random(0)
    sources = [generator.choices(WORDS, k=generator.randint(1, 12)) for _ in range(80)]

    def noisy(rate):
        def edit(word):
            is_edited = generator.random() < rate
            return generator.choices(WORDS, k=generator.randint(0, 2)) if is_edited else [word]

        return [" ".join(new for word in s for new in edit(word)) or "far" for s in sources]

    return SimpleNamespace(
        sources=noisy(0),
        outputs=noisy(0.2),
        others=noisy(0.22),
        references=[noisy(0.2), noisy(0.3), noisy(0.3)],
    )
