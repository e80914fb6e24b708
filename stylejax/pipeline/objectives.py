"""Pre-training objectives. Each makes (noisy, clean) pairs: the model reads the noisy side."""

import logging
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

from stylejax.data.corpus import read_pairs
from stylejax.data.filters import Pair, held_out_test, similar_pairs, source_style_test
from stylejax.data.noise import damaged
from stylejax.errors import UserError
from stylejax.pipeline.raw import raw_stage, read_raw
from stylejax.pipeline.run import Run
from stylejax.pipeline.stages import Stage
from stylejax.pipeline.synthetic import generate
from stylejax.pipeline.transducer import backward_transducer
from stylejax.rewriting.model import Model
from stylejax.rewriting.roundtrip import roundtrip
from stylejax.rewriting.splitting import split_sentences
from stylejax.runtime.saved import saved_folder

logger = logging.getLogger(__name__)


class Objective(NamedTuple):
    make: Callable[..., Stage]
    needs: tuple[str, ...]  # config keys; those under `pretrain` are translators


def synthetic_stages(run: Run, objectives: list[str]) -> list[Stage]:
    """Those that have any pairs left after filtering."""
    stages = [
        OBJECTIVES[name].make(run, *file) for name, *file in (o.split(":", 1) for o in objectives)
    ]
    kept = [stage for stage in stages if stage.result["pairs"]]
    if stages and not kept:
        if run.config.pretrain.objective != "auto" or run.config.stage == "pretrain":
            raise UserError(
                "No pairs are left for pre-training. Give more raw text in the target style, or "
                "better translators, or lower --config.pretrain.min_similarity."
            )
        logger.info("Skipping pre-training, as no pairs are left for it.")
    return kept


def _autoencode(run: Run) -> Stage:
    return _from_raw(run, "autoencode", [], lambda lines: zip(lines, lines, strict=True))


def _denoise(run: Run) -> Stage:
    tokenize, seed = run.main.tokenize, run.config.data.seed

    def make(lines: list[str]) -> Iterable[Pair]:
        return zip(damaged(lines, tokenize, seed), lines, strict=True)

    return _from_raw(run, "denoise", [tokenize, seed], make)


def _roundtrip(run: Run) -> Stage:
    forward, backward = _translator(run, "forward"), _translator(run, "backward")
    there, back = forward.rewriter(), backward.rewriter()
    options, similar = _translation(run)

    def make(lines: list[str]) -> Iterable[Pair]:
        noisy = roundtrip(there, back, lines, **options)
        return similar(zip(noisy, lines, strict=True))

    inputs = [forward.identity, backward.identity, run.config.precision, options, similar.keywords]
    return _from_raw(run, "roundtrip", inputs, make)


def _backtranslate(run: Run) -> Stage:
    data, backward = run.config.data, _translator(run, "backward")
    sides = (data.pivot, None) if data.pivot else (backward.source, backward.target)
    if not (data.pivot or saved_folder(run.config.pretrain.backward)):
        raise UserError("Name the foreign side of data.bitext with --config.data.pivot.")
    bitext, back = _other_pairs(run, data.bitext, *sides), backward.rewriter()
    options, similar = _translation(run)

    def make(pairs: list[Pair]) -> Iterable[Pair]:
        foreign, clean = zip(*pairs, strict=True)
        return similar(zip(back.rewrite(foreign, **options), clean, strict=True))

    inputs = [bitext, backward.identity, run.config.precision, options, similar.keywords]
    return generate(run, "backtranslate", inputs, bitext, len(bitext), make)


def _backtransfer(run: Run) -> Stage:
    """A transducer learns the way back from the pairs, and turns raw text into the source style."""
    stage, transducer = backward_transducer(run)
    options = {
        "temperature": run.config.pretrain.transfer_temperature,
        "seed": run.config.data.seed,
    }
    is_source_style = cache(
        lambda: source_style_test(run.main.sources, run.main.targets, run.main.tokenize)
    )

    def make(lines: list[str]) -> Iterable[Pair]:
        # As a target, such a line would teach the model to leave the source style alone.
        lines = [line for line in lines if not is_source_style()(line)]
        noisy = transducer.translate(lines, **options)
        return ((best[0], line) for (best, *_), line in zip(noisy, lines, strict=True))

    return _from_raw(run, "backtransfer", [stage, options], make)


def _own_pairs(run: Run, file: str) -> Stage:
    try:
        pairs = _other_pairs(run, file, run.main.corpus.source, run.main.corpus.target)
    except UserError as named:  # not the names of the styles, so noisy is left and clean is right
        try:
            pairs = _other_pairs(run, file, None, None)
        except UserError:
            raise named from None
    return generate(run, "pairs", pairs, pairs, len(pairs), list)


def _translator(run: Run, way: str) -> Model:
    pretrain = run.config.pretrain
    return Model.load(pretrain[way], run.config.precision, pretrain[f"{way}_prefix"])


def _translation(run: Run) -> tuple[dict[str, Any], partial[Iterator[Pair]]]:
    """The translators' search options, and the filter for what they make."""
    pretrain, seed = run.config.pretrain, run.config.data.seed
    options = {"beam": pretrain.beam, "temperature": pretrain.temperature, "seed": seed}
    return options, partial(
        similar_pairs, least=pretrain.min_similarity, tokenize=run.main.tokenize
    )


def _other_pairs(run: Run, path: str, noisy: str | None, clean: str | None) -> list[Pair]:
    sources, targets = read_pairs(path, noisy, clean, run.config.data.encoding)[2].flat()
    is_held_out = held_out_test(run.held_out)
    pairs = [pair for pair in zip(sources, targets, strict=True) if pair[0]]
    kept = [pair for pair in pairs if not any(map(is_held_out, [*pair, *split_sentences(pair[1])]))]
    if len(kept) < len(pairs):
        logger.info("Removed %d pairs of %s that are in dev or test.", len(pairs) - len(kept), path)
    return kept


def _from_raw(run: Run, name: str, inputs: list, make: Callable[[list], Iterable[Pair]]) -> Stage:
    raw = raw_stage(run)
    return generate(run, name, [raw.result, *inputs], read_raw(raw), raw.result["lines"], make)


OBJECTIVES = {
    "autoencode": Objective(_autoencode, ("data.raw",)),
    "denoise": Objective(_denoise, ("data.raw",)),
    "roundtrip": Objective(_roundtrip, ("data.raw", "pretrain.forward", "pretrain.backward")),
    "backtranslate": Objective(_backtranslate, ("data.bitext", "pretrain.backward")),
    "backtransfer": Objective(_backtransfer, ("data.raw", "data.train")),
    "pairs": Objective(_own_pairs, ()),
}
