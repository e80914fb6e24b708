"""The corpora that a config's `data` section names: one for each direction that is learned."""

from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

from ml_collections import ConfigDict

from stylejax.data.bible import builtin_corpus
from stylejax.data.controls import MOST_STYLES
from stylejax.data.corpus import Corpus, Pairs, load_corpus, read_pairs, sample_indices
from stylejax.data.filters import held_out_test
from stylejax.data.sides import splits_in_folder
from stylejax.errors import UserError
from stylejax.pipeline.config import listed
from stylejax.rewriting.splitting import split_sentences


def read_corpora(config: ConfigDict) -> tuple[list[Corpus], list[str]]:
    """The main direction first; and the built-in raw text, if the pairs are the built-in ones."""
    data = config.data
    raw: list[str] = []
    if data.train:
        corpora = [_load(data, data.source, data.target)]
        source = corpora[0].source
        corpora += [_load(data, source, target) for target in listed(data.extra_targets)]
    elif data.dev or data.test or data.extra_train or data.extra_targets:
        raise UserError("data.dev, data.test and data.extra_* need --config.data.train as well.")
    elif lacks_pairs(config):
        nothing = Pairs([], [[]])
        return [Corpus(data.source or "noisy", data.target or "raw", *[nothing] * 3)], raw
    else:
        corpus, raw = _builtin(data)
        corpora = [corpus]
    if data.both_ways:
        corpora.append(_reversed(corpora[0], data))
    if len({corpus.target for corpus in corpora}) < len(corpora) or len(corpora) > MOST_STYLES:
        raise UserError(f"A model writes at most {MOST_STYLES} styles. Name each of them once.")
    return (_without_leaks(corpora) if len(corpora) > 1 else corpora), raw


def lacks_pairs(config: ConfigDict) -> bool:
    """Pre-training alone, on the user's own text, does not draw on the built-in corpus."""
    data = config.data
    own_text = data.raw or data.bitext or "pairs:" in config.pretrain.objective
    return bool(own_text) and not data.train and config.stage == "pretrain"


def held_out_sentences(corpora: list[Corpus]) -> list[str]:
    """The lines of dev and test, and each sentence in them."""
    splits = [pairs for corpus in corpora for pairs in (corpus.dev, corpus.test)]
    lines = [line for pairs in splits for line in chain(pairs.sources, *pairs.references)]
    return list(dict.fromkeys(chain(lines, *map(split_sentences, lines))))


def _load(data: ConfigDict, source: str, target: str) -> Corpus:
    splits, extra = (data.train, data.dev, data.test), listed(data.extra_train)
    return load_corpus(*splits, source, target, data.max_pairs, data.seed, data.encoding, extra)


def _builtin(data: ConfigDict) -> tuple[Corpus, list[str]]:
    corpus, raw = builtin_corpus()
    if data.source not in ("", corpus.source) or data.target not in ("", corpus.target):
        raise UserError(
            f"The built-in corpus goes from {corpus.source} to {corpus.target}. For other styles, "
            "give their pairs with --config.data.train."
        )
    size = len(corpus.train)
    chosen = sample_indices(size, data.max_pairs or size, data.seed)
    return replace(corpus, train=corpus.train.select(chosen)), raw


def _reversed(corpus: Corpus, data: ConfigDict) -> Corpus:
    """The way back reads the first reference, unless the files have a way back, as GYAFC's do."""

    def turned(pairs: Pairs, path: str | Path | None) -> Pairs:
        if path:
            with suppress(UserError):  # the target has only numbered references
                return read_pairs(path, corpus.target, corpus.source, data.encoding)[2]
        return Pairs(pairs.references[0], [pairs.sources])

    _, dev, test = splits_in_folder(Path(data.train).expanduser()) if data.train else [None] * 3
    held_out = turned(corpus.dev, data.dev or dev), turned(corpus.test, data.test or test)
    sources, targets = corpus.train.flat()
    return Corpus(corpus.target, corpus.source, Pairs(targets, [sources]), *held_out)


def _without_leaks(corpora: list[Corpus]) -> list[Corpus]:
    """One direction must not train on what another is tested on."""
    is_held_out = held_out_test(held_out_sentences(corpora))

    def cleaned(train: Pairs) -> Pairs:
        return train.select([i for i, line in enumerate(train.sources) if not is_held_out(line)])

    return [replace(corpus, train=cleaned(corpus.train)) for corpus in corpora]
