"""The stages that train a transducer: as the model itself, as its fallback, or for backtransfer."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from stylejax.evaluation.metrics import scorer
from stylejax.pipeline.config import settings_from
from stylejax.pipeline.run import Direction, Run
from stylejax.pipeline.stages import Stage
from stylejax.rewriting.model import Model
from stylejax.runtime.files import checksum
from stylejax.runtime.hosts import on_leader
from stylejax.sfst.model import Transducer
from stylejax.sfst.settings import FILE_SETTINGS, SfstSettings
from stylejax.sfst.statistics import corpus_statistics
from stylejax.sfst.train import train_transducer
from stylejax.sfst.tune import tune

logger = logging.getLogger(__name__)


def can_align() -> bool:
    """The word aligner has no wheels for some platforms. There, defaults do without transducers."""
    if not (found := find_spec("thot")):
        logger.info("Doing without a transducer, as sil-thot is not installed.")
    return bool(found)


def transducer_model(run: Run) -> Model:
    main, settings = run.main, settings_from(SfstSettings, run.config.sfst)
    tuning = run.config.search.tune

    def train() -> Transducer:
        logger.info("Training a transducer.")
        transducer = _trainer(main)(main.sources, main.targets, settings=settings)
        return tune(transducer, main.dev.sources, main.score_dev) if tuning else transducer

    named = filter(None, (run.config.sfst[key] for key in FILE_SETTINGS))
    files = [checksum(Path(name).expanduser()) for name in named]
    stage, transducer = _cached(run, "sfst", [settings, files, tuning, main.dev_key], train)
    return run.model(stage, transducer=transducer)


def corpus_table(run: Run, model: Model) -> dict[str, Any]:
    """The transducer paper's Table 1, in the model's units."""
    assert model.transducer
    main, test = run.main, run.main.corpus.test
    pairs = (main.sources, main.targets), (test.sources, test.references[0])
    return corpus_statistics(model.transducer, *pairs)


def backward_transducer(run: Run) -> tuple[Stage, Transducer]:
    """From the target style to the source style. It only makes noise, so the defaults will do."""
    main = run.main

    def train() -> Transducer:
        logger.info("Training a transducer for the way back.")
        transducer = _trainer(main)(
            main.targets, main.sources, settings=SfstSettings(), for_speech=False
        )
        sources, targets = main.dev.sources, main.dev.references[0]
        return tune(transducer, targets, scorer("bleu", targets, [sources], **main.scoring))

    return _cached(run, "backward-sfst", [main.dev, main.scoring], train)


def _trainer(direction: Direction) -> partial[Transducer]:
    """Knows what holds for the pairs whichever way they are read."""
    return partial(
        train_transducer,
        tokenize=direction.transducer_tokenize,
        monolingual=direction.profile.same_language,
    )


def _cached(
    run: Run, name: str, inputs: list, train: Callable[[], Transducer]
) -> tuple[Stage, Transducer]:
    inputs = [run.main.pairs_key, _trainer(run.main).keywords, *inputs]

    def build(folder: Path) -> None:
        on_leader(lambda: replace(train())).save(folder)  # a copy has no caches to send along

    stage = run.stage(name, inputs, build, together=True)
    return stage, Transducer.load(stage.folder)
