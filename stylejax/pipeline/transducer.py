"""The stages that train a transducer: as the model itself, as its fallback, or for backtransfer."""

import logging
from collections.abc import Callable
from pathlib import Path

from stylejax.evaluation.metrics import scorer
from stylejax.pipeline.config import settings_from
from stylejax.pipeline.run import Run
from stylejax.pipeline.stages import Stage
from stylejax.runtime.files import checksum
from stylejax.sfst.model import Transducer
from stylejax.sfst.settings import SfstSettings
from stylejax.sfst.train import train_transducer
from stylejax.sfst.tune import tune

logger = logging.getLogger(__name__)


def forward_transducer(run: Run) -> tuple[Stage, Transducer]:
    settings = settings_from(SfstSettings, run.config.sfst)

    def train() -> Transducer:
        logger.info("Training a transducer.")
        transducer = train_transducer(run.sources, run.targets, run.tokenize, settings)
        if not run.config.search.tune:
            return transducer
        return tune(transducer, run.dev.sources, run.score_dev_outputs)

    named = (Path(value).expanduser() for value in vars(settings).values() if type(value) is str)
    files = [checksum(path) for path in named if path.is_file()]
    return _cached(run, "sfst", [settings, files, run.dev_key, run.config.search.tune], train)


def backward_transducer(run: Run) -> tuple[Stage, Transducer]:
    """From the target style to the source style. It only makes noise, so the defaults will do."""

    def train() -> Transducer:
        logger.info(
            "Training a transducer from %s back to %s.", run.corpus.target, run.corpus.source
        )
        transducer = train_transducer(run.targets, run.sources, run.tokenize, SfstSettings())
        sources, targets = (side[: len(run.dev)] for side in run.dev.flat())
        return tune(transducer, targets, scorer("bleu", targets, [sources], **run.scoring))

    return _cached(run, "backward-sfst", [run.dev, run.scoring], train)


def _cached(
    run: Run, name: str, inputs: list, train: Callable[[], Transducer]
) -> tuple[Stage, Transducer]:
    stage = run.stage(name, [run.pairs_key, run.tokenize, *inputs], lambda to: train().save(to))
    return stage, Transducer.load(stage.folder)
