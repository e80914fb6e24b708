"""The stages that lead to a neural model: vocabulary, pre-training, fine-tuning, search tuning."""

import logging
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import jax
import numpy as np

from stylejax.data.filters import Pair
from stylejax.data.tokens import TokenPairs
from stylejax.data.vocabulary import Vocabulary
from stylejax.errors import UserError
from stylejax.models.families import FAMILIES
from stylejax.models.interface import Architecture, initial_params
from stylejax.pipeline.config import settings_from
from stylejax.pipeline.fitting import dev_likelihood, train_stage
from stylejax.pipeline.objectives import read_synthetic
from stylejax.pipeline.raw import sample
from stylejax.pipeline.run import Run
from stylejax.pipeline.stages import Stage, digest
from stylejax.rewriting.model import Model
from stylejax.rewriting.neural import SPARE_TOKENS, NeuralEngine, SearchSettings
from stylejax.runtime.devices import search_dtype
from stylejax.runtime.mesh import state_shardings

logger = logging.getLogger(__name__)

_VOCABULARY_LINES = 500_000
_TUNING_GRID = {"copy_bonus": (0.0, 0.5, 1.0, 1.5, 2.5), "length_penalty": (0.6, 1.0, 1.5)}
_MIN_TUNING_GAIN = 0.1


@dataclass(frozen=True)
class Network:
    """A model on its way through the stages, and a digest of all that has gone into it."""

    engine: NeuralEngine
    key: str
    histories: dict[str, list[dict[str, float]]]

    def trained(self, name: str, stage: Stage, params: object) -> "Network":
        engine = replace(self.engine, params=(params,))
        return Network(engine, digest(stage), self.histories | {name: stage.result})


def initial_network(run: Run, synthetic: list[Stage]) -> Network:
    """That of `init`, or a new one with a vocabulary for the run's text."""
    config = run.config
    if config.init:
        logger.info("The vocabulary, architecture and weights come from %s.", config.init)
        start = Model.load(config.init, config.precision)
        if start.network is None:
            raise UserError(f"init is {config.init}, a transducer. Give a neural model.")
        vocabulary, (model,), key = start.network.vocabulary, start.network.models, start.identity
        (params,) = start.network.params
        params = jax.device_put(params, state_shardings(params, run.mesh))
    else:
        vocabulary = _vocabulary(run, synthetic)
        architecture = settings_from(Architecture, config.model, vocabulary_size=len(vocabulary))
        model = FAMILIES[architecture.family](architecture, dtype=search_dtype(config.precision))
        key = digest(vocabulary.pieces(), config.vocabulary, architecture, config.seed)

        def create() -> object:
            return initial_params(model, jax.random.key(config.seed, impl="rbg"))

        params = jax.jit(create, out_shardings=state_shardings(jax.eval_shape(create), run.mesh))()
    ratio = _length_ratio(vocabulary, sample(zip(run.sources, run.targets, strict=True), 20_000, 0))
    settings = settings_from(SearchSettings, config.search, length_ratio=ratio)
    return Network(NeuralEngine((model,), (params,), vocabulary, settings, run.mesh), key, {})


def pretrained(run: Run, network: Network, synthetic: list[Stage]) -> Network:
    """Selects by the likelihood of a few raw sentences, the same ones under every objective."""
    settings, largest = run.config.pretrain, max(stage.result["pairs"] for stage in synthetic)
    dev_share = min(0.05, settings.dev_sentences / largest)

    def part(is_dev: bool) -> Iterator[Pair]:
        pairs = chain.from_iterable(map(read_synthetic, synthetic))
        return (p for p in pairs if (zlib.crc32(p[1].encode()) < dev_share * 2**32) == is_dev)

    def corpora(folder: Path) -> tuple:
        tokens = _tokenized(run, network, folder / "train", part(is_dev=False))
        dev = TokenPairs.write(folder / "dev", part(is_dev=True), network.engine.vocabulary)
        real = [_real_pairs(run, network, folder)] if settings.real_pairs and run.sources else []
        score = dev_likelihood(run, network.engine, dev if len(dev) else tokens, settings)
        return [tokens, *real * settings.real_pairs], score

    inputs = [network.key, synthetic, run.pairs_key if settings.real_pairs else None]
    return network.trained(
        "pretrain", *train_stage(run, "pretrain", network.engine, inputs, corpora)
    )


def finetuned(run: Run, network: Network) -> Network:
    engine = network.engine

    def corpora(folder: Path) -> tuple:
        tokens = [_real_pairs(run, network, folder)]
        if run.config.metric != "perplexity":
            return tokens, lambda params: run.score_on_dev(
                replace(engine, params=(params,)), beam=1
            )
        dev = TokenPairs.write(folder / "dev", zip(*run.dev.flat(), strict=True), engine.vocabulary)
        return tokens, dev_likelihood(run, engine, dev, run.config.finetune)

    inputs = [network.key, run.pairs_key, run.dev_key, replace(engine.settings, beam=1)]
    return network.trained("finetune", *train_stage(run, "finetune", engine, inputs, corpora))


def tuned(run: Run, network: Network) -> Network:
    """Tries each search setting in turn. Only a clear gain on dev moves it from the config's."""

    def build(_: Path) -> dict[str, float]:
        logger.info("Tuning the search on dev.")
        best, best_score = network.engine.settings, run.score_on_dev(network.engine)
        for name, values in _TUNING_GRID.items():
            if name == "copy_bonus" and not run.profile.same_language:
                continue
            trials = [replace(best, **{name: v}) for v in values if v != getattr(best, name)]  # type: ignore[arg-type]
            scores = [run.score_on_dev(replace(network.engine, settings=t)) for t in trials]
            if max(scores) > best_score + _MIN_TUNING_GAIN:
                best, best_score = trials[np.argmax(scores)], max(scores)
        return vars(best)

    stage = run.stage("tune", [network.key, network.engine.settings, run.dev_key], build)
    return replace(network, engine=replace(network.engine, settings=SearchSettings(**stage.result)))


def _vocabulary(run: Run, synthetic: list[Stage]) -> Vocabulary:
    settings, seed = run.config.vocabulary, run.config.data.seed

    def build(folder: Path) -> None:
        made = chain.from_iterable(map(read_synthetic, synthetic))
        pairs = chain(zip(run.sources, run.targets, strict=True), made)
        lines = sample(chain.from_iterable(pairs), _VOCABULARY_LINES, seed)
        vocabulary = Vocabulary.learn(lines, settings.size, settings.fold_case)
        (folder / "vocabulary.model").write_bytes(vocabulary.serialized)

    stage = run.stage("vocabulary", [run.pairs_key, synthetic, settings, seed], build)
    return Vocabulary((stage.folder / "vocabulary.model").read_bytes())


def _length_ratio(vocabulary: Vocabulary, pairs: list[Pair]) -> float:
    """How long an output may be for its source, in quarters: enough for nearly all the pairs."""
    ratios = [1.25]
    if pairs:
        sources, targets = (list(map(len, vocabulary.encode(s))) for s in zip(*pairs, strict=True))
        ratios.append(np.quantile((np.array(targets) - SPARE_TOKENS) / sources, 0.995))
    return float(np.ceil(4 * max(ratios)) / 4)


def _real_pairs(run: Run, network: Network, folder: Path) -> TokenPairs:
    return _tokenized(run, network, folder / "pairs", zip(run.sources, run.targets, strict=True))


def _tokenized(run: Run, network: Network, folder: Path, pairs: Iterable[Pair]) -> TokenPairs:
    tokens, limit = (
        TokenPairs.write(folder, pairs, network.engine.vocabulary),
        run.config.data.max_length,
    )
    kept = tokens.no_longer_than(limit)
    if len(tokens) and not len(kept):
        raise UserError(
            f"Every pair is longer than {limit} tokens. Split them into sentences, or raise "
            "--config.data.max_length."
        )
    if len(kept) < len(tokens):
        logger.info("Left out %d pairs of more than %d tokens.", len(tokens) - len(kept), limit)
    return kept
