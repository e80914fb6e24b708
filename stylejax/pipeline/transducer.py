"""The stages that train a transducer: as the model itself, as its fallback, or for backtransfer."""

import logging
from collections.abc import Callable
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from stylejax.evaluation.metrics import scorer
from stylejax.pipeline.config import settings_from
from stylejax.pipeline.run import Run
from stylejax.pipeline.stages import Stage
from stylejax.rewriting.model import Model
from stylejax.runtime.files import checksum
from stylejax.runtime.hosts import on_leader
from stylejax.sfst.model import Transducer
from stylejax.sfst.settings import SfstSettings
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
        transducer = train_transducer(
            main.sources, main.targets, main.transducer_tokenize, settings
        )
        return tune(transducer, main.dev.sources, main.score_dev) if tuning else transducer

    named = (Path(value).expanduser() for value in vars(settings).values() if type(value) is str)
    files = [checksum(path) for path in named if path.is_file()]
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
        transducer = train_transducer(
            main.targets, main.sources, main.transducer_tokenize, SfstSettings(), for_speech=False
        )
        sources, targets = main.dev.sources, main.dev.references[0]
        return tune(transducer, targets, scorer("bleu", targets, [sources], **main.scoring))

    return _cached(run, "backward-sfst", [main.dev, main.scoring], train)


def _cached(
    run: Run, name: str, inputs: list, train: Callable[[], Transducer]
) -> tuple[Stage, Transducer]:
    inputs = [run.main.pairs_key, run.main.transducer_tokenize, *inputs]

    def build(folder: Path) -> None:
        on_leader(lambda: replace(train())).save(folder)  # a copy has no caches to send along

    stage = run.stage(name, inputs, build, together=True)
    return stage, Transducer.load(stage.folder)
