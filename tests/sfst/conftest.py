import random

import pytest

from stylejax.sfst.settings import SfstSettings
from stylejax.sfst.train import train_transducer

_VERBS = ["walk", "sing", "look", "work", "speak", "call", "turn", "wait", "seek", "think"]
_NOUNS = ["river", "tower", "field", "gate", "hill"]


def _rewrites():
    """An archaic style and a plain one. Most verbs and all names are rare."""
    rng = random.Random(0)
    pairs = []
    for i in range(80):
        verb, noun = _VERBS[i] if i < len(_VERBS) else "walk", rng.choice(_NOUNS)
        name = "N" + "".join(rng.choices("aeioulmr", k=6))
        old, new = rng.choice([("he", "He"), ("the king", "The king"), (name, name)])
        pairs.append((f"And {old} {verb}eth unto the {noun}.", f"{new} {verb}s to the {noun}."))
    return pairs


def _random_pairs(seed, count, words):
    """Noisy pairs with ambiguity, insertions, deletions and crossings, and their true links."""
    rng = random.Random(seed)
    sources, targets, links = [], [], []
    for _ in range(count):
        source = rng.choices(words, k=rng.randint(1, 7))
        written = [
            (i, f"{word}{rng.randrange(2)}")
            for i, word in enumerate(source)
            for _ in range(rng.choice([0, 1, 1, 1, 1, 2]))
        ]
        written.insert(rng.randint(0, len(written)), (None, "x"))
        written.sort(key=lambda item: (item[0] or 0) + 1.6 * rng.random())
        sources.append(" ".join(source))
        targets.append(" ".join(word for _, word in written))
        links.append(" ".join(f"{i}-{j}" for j, (i, _) in enumerate(written) if i is not None))
    return sources, targets, links


@pytest.fixture(scope="session")
def rewrites():
    return tuple(map(list, zip(*_rewrites(), strict=True)))


@pytest.fixture(scope="session")
def styler(rewrites):
    return train_transducer(*rewrites, "13a", SfstSettings(), monolingual=True)


@pytest.fixture
def random_transducer(tmp_path):
    def train(seed, count=60, words="abcde", **settings):
        sources, targets, links = _random_pairs(seed, count, words)
        (tmp_path / "links").write_text("\n".join(links) + "\n")
        settings = SfstSettings(alignments=str(tmp_path / "links"), **{"reorder": False} | settings)
        return train_transducer(sources, targets, "13a", settings)

    return train
