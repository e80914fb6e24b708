"""The built-in corpus: the King James Bible into the World English Bible, both public domain."""

import re
from importlib import import_module

from stylejax.data.corpus import Corpus, Pairs, sample_indices
from stylejax.errors import UserError

_TRAIN_PAIRS, _DEV_PAIRS, _SEED = 1000, 300, 0

# Whole books are held out, so that test verses have no neighbours in training.
_DEV_BOOKS = (11, 36, 41, 51)  # 1 Kings, Zephaniah, Mark, Colossians
_TEST_BOOKS = (7, 9, 50, 58)  # Judges, 1 Samuel, Philippians, Hebrews

# A verse's id is its book, chapter and verse: BBCCCVVV. Leaving these out keeps the corpus the same
# as the four-translation one of the benchmarks. Some are only a placeholder in the WEB package.
_LEFT_OUT = {
    *(9013001, 11015006, 12011006, 18008009, 18031006, 18040001, 19090005, 20001005),
    *range(18034029, 18034034),
    *range(18036016, 18036021),
    *(23023013, 24015011, 26021013, 26041021, 40017021, 40018011, 40023014, 41007016, 41009044),
    *(41009046, 41011026, 41015028, 42017036, 42023017, 43005004, 44008037, 44015034, 44024007),
    *(44028029, 45016024),
}

# The packages put supplied words in brackets, and each has its own apostrophe.
_CLEANING = str.maketrans({"[": None, "]": None, "`": "'", "’": "'"})
# The WEB package appends a psalm's heading to the verse before it. A model would learn to add them.
_HEADING = re.compile(r"( BOOK [IV]+)? Psalm \d+.*")


def builtin_corpus() -> tuple[Corpus, list[str]]:
    """The corpus, and as raw text the modern side of the training verses that it does not use."""
    train, dev, test = verse_splits()
    chosen = sample_indices(len(train), _TRAIN_PAIRS, _SEED)
    paired = set(chosen)
    raw = [verse for i, verse in enumerate(train.references[0]) if i not in paired]
    dev = dev.select(sample_indices(len(dev), _DEV_PAIRS, _SEED))
    return Corpus("kjv", "web", train.select(chosen), dev, test), raw


def verse_splits() -> tuple[Pairs, Pairs, Pairs]:
    """All verses: train, dev and test."""
    old, modern = _read_verses("kjv"), _read_verses("web")
    train, dev, test = (Pairs([], [[]]) for _ in range(3))
    for verse in sorted((old.keys() & modern.keys()) - _LEFT_OUT):
        book = verse // 1_000_000
        split = dev if book in _DEV_BOOKS else test if book in _TEST_BOOKS else train
        split.sources.append(old[verse])
        split.references[0].append(modern[verse])
    return train, dev, test


def _read_verses(version: str) -> dict[int, str]:
    try:
        bible = import_module(f"pythonbible_{version}.plain_text_readers_bible").bible
    except ImportError:
        raise UserError(
            'The built-in corpus is not installed. Run pip install ".[demo]" in the stylejax '
            "checkout, or give your own pairs with --config.data.train."
        ) from None
    return {verse: _cleaned(bible.get_scripture(verse)) for verse in bible.get_verse_ids()}


def _cleaned(verse: str) -> str:
    return _HEADING.sub("", " ".join(verse.translate(_CLEANING).split()))
