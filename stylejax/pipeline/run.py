"""What all stages of a run share: its config, its data, and how dev judges a model."""

import logging
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any

from ml_collections import ConfigDict

from stylejax.data.corpus import Corpus, sample_indices
from stylejax.data.lines import iter_lines
from stylejax.data.words import detect_tokenize
from stylejax.errors import UserError
from stylejax.evaluation.metrics import scorer
from stylejax.pipeline.corpora import held_out_sentences, read_corpora
from stylejax.pipeline.judges import config_judges
from stylejax.pipeline.stages import Stage, digest
from stylejax.rewriting.model import Model
from stylejax.rewriting.profile import TextProfile
from stylejax.runtime.files import checksum, write_json, write_text
from stylejax.runtime.hosts import on_leader
from stylejax.runtime.mesh import make_mesh

logger = logging.getLogger(__name__)
_CHARACTERS_PER_TOKEN = 3


class Direction:
    """One way of rewriting that a run learns. Most runs have just one."""

    def __init__(self, corpus: Corpus, config: ConfigDict, raw: Iterable[str]) -> None:
        data, self.corpus = config.data, corpus
        self.sources, self.targets = corpus.train.flat()
        self.dev = corpus.dev.select(sample_indices(len(corpus.dev), data.max_dev, data.seed))
        sides = (self.sources, self.targets) if self.sources else [list(islice(raw, 50_000))] * 2
        kinds = [detect_tokenize(s) if data.tokenize == "auto" else data.tokenize for s in sides]
        self.tokenize = kinds[1]
        self.transducer_tokenize = "char" if "char" in kinds else self.tokenize  # for both sides
        longest = _CHARACTERS_PER_TOKEN * data.max_length
        self.profile = TextProfile.of(sides[0], sides[1], self.tokenize, longest)
        # Perplexity selects checkpoints, but it cannot judge an output.
        self.metric = "bleu" if config.metric == "perplexity" else config.metric
        self.scoring = {"lowercase": data.lowercase, "tokenize": self.tokenize}
        self.pairs_key = digest(self.sources, self.targets)
        self.dev_key = digest(self.dev, config.metric, self.scoring, self.profile.to_json())

    @cached_property
    def score_dev(self) -> Callable[[list[str]], float]:
        """Of outputs for `dev.sources`. Higher is better."""
        return scorer(self.metric, self.dev.sources, self.dev.references, **self.scoring)


class Workspace:
    """A run's config, folders and devices, whatever it trains."""

    def __init__(self, config: ConfigDict, workdir: Path, stages: Path) -> None:
        self.config, self.workdir, self._stages = config, workdir, stages
        self.mesh = make_mesh(**config.mesh)

    def stage(
        self, name: str, inputs: Any, build: Callable[[Path], Any], together: bool = False
    ) -> Stage:
        return Stage(self._stages, name, inputs, build, together)

    def publish(self, save: Callable[[Path], None], test: Any, report: str, results: Any) -> None:
        """`results.json` goes first and comes back last, so it never describes another model."""

        def withdraw() -> None:
            for name in ("results.json", "report.html"):
                (self.workdir / name).unlink(missing_ok=True)

        def describe() -> None:
            write_json(self.workdir / "config.json", self.config.to_dict())
            write_json(self.workdir / "test.json", test)
            write_text(self.workdir / "report.html", report)
            write_json(self.workdir / "results.json", results)

        on_leader(withdraw)
        save(self.workdir / "model")
        on_leader(describe)


class Run(Workspace):
    def __init__(self, config: ConfigDict, workdir: Path, stages: Path) -> None:
        super().__init__(config, workdir, stages)
        self.judges = config_judges(config, stages)
        if config.data.raw and not Path(config.data.raw).expanduser().is_file():
            raise UserError(f"data.raw is {config.data.raw}, which is not a file. Check the path.")
        corpora, self._builtin_raw = read_corpora(config)
        self.directions = [Direction(corpus, config, self.raw_lines()) for corpus in corpora]
        self.main = self.directions[0]
        self.has_pairs = bool(self.main.sources)
        self.has_raw = bool(config.data.raw or self._builtin_raw)
        self.held_out = held_out_sentences(corpora)  # none of which may reach pre-training
        self.pairs_key = digest([each.pairs_key for each in self.directions], config.data.control)
        self.dev_key = digest([each.dev_key for each in self.directions])
        self._profiles = {each.corpus.target: each.profile for each in self.directions}
        self._profiles_key = digest([profile.to_json() for profile in self._profiles.values()])

    def raw_lines(self) -> Iterable[str]:
        data = self.config.data
        return iter_lines(data.raw, data.encoding) if data.raw else self._builtin_raw

    def raw_key(self) -> str:
        data = self.config.data
        text = checksum(Path(data.raw).expanduser()) if data.raw else self._builtin_raw
        return digest(text, data.encoding)

    def model(self, made_by: Any, **parts: Any) -> Model:
        """Puts a `network` or a `transducer` together with what the pairs looked like."""
        identity = digest(made_by, self._profiles_key)
        return Model(identity, self.main.corpus.source, self._profiles, **parts)

    def score_on_dev(self, model: Model, beam: int | None = None) -> float:
        """Scores just what a user would get. Higher is better."""
        return fmean(
            each.score_dev(model.rewriter(each.corpus.target).rewrite(each.dev.sources, beam=beam))
            for each in self.directions
        )

    def announce(self) -> None:
        for each in self.directions if self.has_pairs else ():
            corpus = each.corpus
            sizes = len(each.sources), len(corpus.dev), len(corpus.test)
            logger.info("Learning to rewrite %s → %s, as in:", corpus.source, corpus.target)
            logger.info("  %s\n  → %s", each.sources[0], each.targets[0])
            logger.info("There are %d pairs for training, %d for dev and %d for test.", *sizes)
            if seen := sum(map(set(each.sources).__contains__, corpus.test.sources)):
                logger.warning("%d test sources also stand in the training pairs.", seen)
