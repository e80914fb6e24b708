"""Pre-training objectives. Each makes (noisy, clean) pairs: the model reads the noisy side."""

import logging
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from stylejax.data.corpus import read_pairs
from stylejax.data.filters import Pair, held_out_test, similar_pairs, source_style_test
from stylejax.data.noise import damaged
from stylejax.data.streams import chunked
from stylejax.errors import UserError
from stylejax.pipeline.config import check_choice
from stylejax.pipeline.raw import raw_stage, read_raw
from stylejax.pipeline.run import Run
from stylejax.pipeline.stages import Stage
from stylejax.pipeline.transducer import backward_transducer, can_align
from stylejax.rewriting.model import Model, check_model
from stylejax.rewriting.roundtrip import roundtrip
from stylejax.rewriting.splitting import split_sentences
from stylejax.runtime.files import listing, read_json, write_json
from stylejax.runtime.hosts import on_leader, shared_out
from stylejax.runtime.progress import progress_bar
from stylejax.runtime.saved import saved_folder

logger = logging.getLogger(__name__)

CHUNK = 8192  # sentences made and saved at a time
_NEEDS = {
    "auto": (),
    "none": (),
    "autoencode": ("data.raw",),
    "denoise": ("data.raw",),
    "roundtrip": ("data.raw", "pretrain.forward", "pretrain.backward"),
    "backtranslate": ("data.bitext", "pretrain.backward"),
    "backtransfer": ("data.raw", "data.train"),
    "pairs": (),
}


def chosen_objectives(run: Run) -> list[str]:
    config = run.config
    chosen: list[str] = []
    for name in config.pretrain.objective.split("+"):
        chosen += _automatic(run) if name == "auto" else [] if name == "none" else [name]
    for objective in chosen:
        check_objective(objective, config, builtin=run.has_pairs and not config.data.train)
    if not (chosen and config.pretrain.steps) and config.stage == "pretrain":
        raise UserError("stage=pretrain has nothing to do. Give --config.data.raw and some steps.")
    return chosen if config.pretrain.steps else []


def check_objective(objective: str, config: ConfigDict, builtin: bool) -> None:
    """One that was asked for without its data is an error. The built-in corpus has raw text."""
    name, _, file = objective.partition(":")
    check_choice("pretrain.objective", name, _NEEDS)
    supplied = ("data.raw", "data.train") if builtin else ()
    if missing := [f"--config.{k}" for k in _NEEDS[name] if not config[k] and k not in supplied]:
        raise UserError(f"The objective {name} needs {' and '.join(missing)}.")
    if bool(file) != (name == "pairs"):
        raise UserError(f"{objective!r} is no objective. Only pairs takes a file: pairs:FILE.")
    for translator in (key for key in _NEEDS[name] if key.startswith("pretrain.")):
        check_model(config[translator])


def _automatic(run: Run) -> list[str]:
    """All that the given files and translators allow."""
    chosen, pretrain = [], run.config.pretrain
    if run.has_raw:
        chosen.append("backtransfer" if run.has_pairs and can_align() else "denoise")
    if pretrain.forward:
        chosen.append("roundtrip")
    if run.config.data.bitext or (pretrain.backward and not pretrain.forward):
        chosen.append("backtranslate")
    if not chosen:
        logger.info("Skipping pre-training, as there is no raw text (--config.data.raw).")
    return chosen


def synthetic_stages(run: Run, objectives: list[str]) -> list[Stage]:
    """Those that have any pairs left after filtering."""
    stages = [
        _OBJECTIVES[name](run, *file) for name, *file in (o.split(":", 1) for o in objectives)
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


def read_synthetic(stage: Stage) -> Iterator[Pair]:
    for number in range(stage.result["chunks"]):
        yield from map(tuple, read_json(stage.folder / f"{number}.json"))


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

    inputs = [forward.identity, backward.identity, options, similar.keywords]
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

    inputs = [bitext, backward.identity, options, similar.keywords]
    return _generate(run, "backtranslate", inputs, bitext, len(bitext), make)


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
    return _generate(run, "pairs", pairs, pairs, len(pairs), list)


_OBJECTIVES: dict[str, Callable[..., Stage]] = {
    "autoencode": _autoencode,
    "denoise": _denoise,
    "roundtrip": _roundtrip,
    "backtranslate": _backtranslate,
    "backtransfer": _backtransfer,
    "pairs": _own_pairs,
}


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
    return _generate(run, name, [raw.result, *inputs], read_raw(raw), raw.result["lines"], make)


def _generate(
    run: Run,
    name: str,
    inputs: list,
    items: Iterable,
    total: int,
    make: Callable[[list], Iterable[Pair]],
) -> Stage:
    """Streams `items` through `make`, a file for each chunk. It resumes after the last file.

    Hosts share a chunk, except for denoising, in which a line's noise comes from the others.
    """

    def build(folder: Path) -> dict[str, int]:
        done = chunks = kept = 0
        made = on_leader(lambda: sum(path.suffix == ".json" for path in listing(folder)))
        with progress_bar(name, total, min(total, CHUNK * made), "sentences") as report:
            for chunks, chunk in enumerate(chunked(items, CHUNK), 1):
                done += len(chunk)
                path = folder / f"{chunks - 1}.json"
                if chunks <= made:
                    pairs = read_json(path)
                else:
                    pairs = shared_out(make, chunk)
                    on_leader(partial(write_json, path, pairs))
                    report(done, len(chunk))
                kept += len(pairs)
        logger.info("Made %d %s pairs; %d more were filtered out.", kept, name, total - kept)
        return {"chunks": chunks, "pairs": kept}

    return run.stage(name, inputs, build, together=name != "denoise")
