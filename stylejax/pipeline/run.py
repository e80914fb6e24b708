"""What all stages of a run share: its config, its data, and how dev judges a model."""

import logging
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from stylejax.data.bible import builtin_corpus
from stylejax.data.corpus import Corpus, Pairs, load_corpus, sample_indices
from stylejax.data.lines import iter_lines
from stylejax.data.words import detect_tokenize
from stylejax.errors import UserError
from stylejax.evaluation.metrics import scorer
from stylejax.pipeline.stages import Stage, digest
from stylejax.rewriting.engine import Engine
from stylejax.rewriting.profile import TextProfile
from stylejax.rewriting.rewriter import Rewriter
from stylejax.runtime.files import checksum
from stylejax.runtime.mesh import make_mesh

logger = logging.getLogger(__name__)
_CHARACTERS_PER_TOKEN = 3


class Run:
    def __init__(self, config: ConfigDict, workdir: Path) -> None:
        self.config, self.workdir = config, workdir
        self.mesh = make_mesh(**config.mesh)
        self.corpus, self._builtin_raw = _read_corpus(config)
        self.sources, self.targets = self.corpus.train.flat()
        self.pairs_key = digest(self.sources, self.targets)
        self.has_raw = bool(config.data.raw or self._builtin_raw)
        # Perplexity selects checkpoints, but it cannot judge an output.
        self.metric = "bleu" if config.metric == "perplexity" else config.metric
        self.tokenize = config.data.tokenize
        if self.tokenize == "auto":
            self.tokenize = detect_tokenize(self.targets or self.raw_lines())
        dev = self.corpus.dev
        self.dev = dev.select(sample_indices(len(dev), config.data.max_dev, config.data.seed))
        self.scoring = {"lowercase": config.data.lowercase, "tokenize": self.tokenize}
        self.dev_key = digest(self.dev, config.metric, self.scoring, self.profile.to_json())

    def stage(self, name: str, inputs: Any, build: Callable[[Path], Any]) -> Stage:
        return Stage(self.workdir / "stages", name, inputs, build)

    def raw_lines(self) -> Iterable[str]:
        data = self.config.data
        return iter_lines(data.raw, data.encoding) if data.raw else self._builtin_raw

    def raw_key(self) -> str:
        data = self.config.data
        text = checksum(Path(data.raw).expanduser()) if data.raw else self._builtin_raw
        return digest(text, data.encoding)

    @cached_property
    def held_out(self) -> list[str]:
        """Every sentence of dev and test, none of which may reach pre-training."""
        splits = (self.corpus.dev, self.corpus.test)
        return [line for pairs in splits for line in chain(pairs.sources, *pairs.references)]

    @cached_property
    def profile(self) -> TextProfile:
        sample = [] if self.sources else list(islice(self.raw_lines(), 50_000))
        longest = _CHARACTERS_PER_TOKEN * self.config.data.max_length
        return TextProfile.of(
            self.sources or sample, self.targets or sample, self.tokenize, longest
        )

    @cached_property
    def score_dev_outputs(self) -> Callable[[list[str]], float]:
        return scorer(self.metric, self.dev.sources, self.dev.references, **self.scoring)

    def score_on_dev(self, engine: Engine, beam: int | None = None) -> float:
        """Scores just what a user would get. Higher is better."""
        outputs = Rewriter(engine, self.profile).rewrite(self.dev.sources, beam=beam)
        return self.score_dev_outputs(outputs)

    def announce(self) -> None:
        corpus = self.corpus
        if self.sources:
            sizes = len(self.sources), len(corpus.dev), len(corpus.test)
            logger.info("Learning to rewrite %s → %s, as in:", corpus.source, corpus.target)
            logger.info("  %s\n  → %s", self.sources[0], self.targets[0])
            logger.info("There are %d pairs for training, %d for dev and %d for test.", *sizes)


def _read_corpus(config: ConfigDict) -> tuple[Corpus, list[str]]:
    """The pairs, and the built-in raw text if they are the built-in ones."""
    data = config.data
    if data.raw and not Path(data.raw).expanduser().is_file():
        raise UserError(f"data.raw is {data.raw}, which is not a file. Check the path.")
    if data.train:
        splits, styles = (data.train, data.dev, data.test), (data.source, data.target)
        return load_corpus(*splits, *styles, data.max_pairs, data.seed, data.encoding), []
    if data.dev or data.test:
        raise UserError("data.dev and data.test need --config.data.train as well.")
    if data.raw and config.stage == "pretrain":
        nothing = Pairs([], [[]])
        return Corpus(data.source or "noisy", data.target or "raw", nothing, nothing, nothing), []
    corpus, raw = builtin_corpus()
    if data.source not in ("", corpus.source) or data.target not in ("", corpus.target):
        raise UserError(
            f"The built-in corpus goes from {corpus.source} to {corpus.target}. For other styles, "
            "give their pairs with --config.data.train."
        )
    train = corpus.train
    train = train.select(sample_indices(len(train), data.max_pairs or len(train), data.seed))
    return Corpus(corpus.source, corpus.target, train, corpus.dev, corpus.test), raw
