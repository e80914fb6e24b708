"""Random damage to sentences, for pre-training without pairs or translators."""

import random
from collections.abc import Sequence

from stylejax.data.words import spaced_words

_REPLACED, _DROPPED, _INSERTED, _MOVED = 0.06, 0.04, 0.04, 0.02  # shares of words


def damaged(lines: Sequence[str], tokenize: str, seed: int) -> list[str]:
    """Replaces, drops, inserts and moves words. New ones are drawn from the other lines."""
    generator = random.Random(f"{seed} {lines[0]}")
    sentences = [spaced_words(" " + line, tokenize) for line in lines]
    pool = [word for sentence in sentences for word in sentence]

    def damage(sentence: list[str]) -> str:
        noisy: list[str] = []
        for word in sentence:
            if generator.random() < _INSERTED:
                noisy.append(generator.choice(pool))
            if generator.random() >= _DROPPED:
                back = generator.randint(1, 3) if generator.random() < _MOVED else 0
                kept = generator.choice(pool) if generator.random() < _REPLACED else word
                noisy.insert(max(0, len(noisy) - back), kept)
        return "".join(noisy or sentence).strip()

    return list(map(damage, sentences))
