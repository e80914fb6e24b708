"""One stage of neural training: turns a section of the config into a call of the loop."""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from ml_collections import ConfigDict

from stylejax.data.batches import MAX_LENGTH, Batch, Batches, bucket_lengths, pair_lengths
from stylejax.data.scramble import scrambled
from stylejax.data.tokens import TokenPairs
from stylejax.models.interface import Params
from stylejax.pipeline.config import settings_from
from stylejax.pipeline.run import Run, Workspace
from stylejax.pipeline.stages import Stage
from stylejax.rewriting.neural import NeuralEngine
from stylejax.runtime.arrays import load_arrays, save_arrays
from stylejax.runtime.devices import training_dtype
from stylejax.runtime.files import remove
from stylejax.runtime.hosts import on_leader
from stylejax.runtime.mesh import in_use, placed_batch
from stylejax.training.loop import DevScore, fit
from stylejax.training.loss import batch_loss
from stylejax.training.optimizer import SETTINGS, make_optimizer
from stylejax.training.schedule import Schedule
from stylejax.training.step import Loss

logger = logging.getLogger(__name__)
_NOT_KEYED = ("forward", "backward", "test_beam", "accumulate")
Corpora = Callable[[], tuple[list[TokenPairs], DevScore]]


class Task(NamedTuple):
    """What one kind of training has of its own."""

    loss: Loss
    batch_at: Callable[[int], Any]
    epoch: int  # in steps
    dev_score: DevScore


def train_stage(
    run: Run, name: str, settings: ConfigDict, engine: NeuralEngine, inputs: list, corpora: Corpora
) -> tuple[Stage, Params]:
    """Trains the engine's model on from its parameters."""
    config = run.config
    (model,), (params,) = engine.models, engine.params
    dropout = {"dropout": settings.dropout, "inner_dropout": settings.inner_dropout}
    model = model.clone(dtype=training_dtype(config.precision), **dropout)

    def task() -> Task:
        tokens, dev_score = corpora()
        batches = _batches(run, tokens, settings.batch_tokens, settings.shapes)

        def batch_at(step: int) -> Batch:
            random = np.random.default_rng([config.seed, step, 1])
            return scrambled(batches[step], settings.scramble, len(engine.vocabulary), random)

        loss = partial(batch_loss, model, (settings.label_smoothing, settings.generator_share))
        return Task(loss, batch_at, len(batches), dev_score)

    return fit_stage(run, name, settings, params, inputs, task)


def fit_stage(
    run: Workspace,
    name: str,
    settings: ConfigDict,
    params: Params,
    inputs: list,
    task: Callable[[], Task],
) -> tuple[Stage, Params]:
    """Trains any parameters. `task` is not called if the stage is cached."""
    config = run.config
    tuning = {key: settings[key] for key in SETTINGS}

    def build(folder: Path) -> list[dict[str, float]]:
        loss, batch_at, epoch, dev_score = task()
        steps = min(settings.steps, settings.epochs * epoch or settings.steps)
        interval = min(int(settings.evaluate_epochs * epoch), steps // 8)
        interval = max(interval, settings.evaluate_every)
        logger.info("Starting %s: at most %d steps, %d to an epoch.", name, steps, epoch)
        best, history = fit(
            name,
            params,
            loss,
            batch_at,
            dev_score,
            optimizer=make_optimizer(
                settings.optimizer, training_dtype(config.precision), **tuning
            ),
            plan=settings_from(Schedule, settings, steps=steps, evaluate_every=interval),
            seed=config.seed,
            mesh=run.mesh,
            folder=folder / "scratch" / "checkpoints",
            logs=run.workdir / "logs" / folder.name,
        )
        save_arrays(folder / "weights", best)
        return history

    # The translators count by what they made, not by where they lie.
    keyed = {key: value for key, value in settings.items() if not key.startswith(_NOT_KEYED)}
    inputs = [*inputs, keyed, config.seed, config.precision, config.data.max_length]
    stage = run.stage(name, inputs, build, together=True)
    on_leader(lambda: remove(stage.folder / "scratch"))
    return stage, load_arrays(stage.folder / "weights", params)


def dev_likelihood(
    run: Run, engine: NeuralEngine, dev: TokenPairs, settings: ConfigDict
) -> DevScore:
    """The mean log-probability of a token: minus the logarithm of perplexity."""
    batches = _batches(run, [dev.no_longer_than(MAX_LENGTH)], settings.batch_tokens, shapes=1)
    (model,), mesh = engine.models, run.mesh
    loss = jax.jit(lambda params, batch: batch_loss(model, (), in_use(params, mesh), batch))

    def score(params: Params) -> float:
        each_batch = (placed_batch(batches[step], mesh) for step in range(len(batches)))
        sums = jax.device_get([loss(params, batch) for batch in each_batch])
        return -float(sum(each.loss for each in sums) / sum(each.tokens for each in sums))

    return score


def _batches(run: Run, corpora: Sequence[TokenPairs], tokens: int, shapes: int) -> Batches:
    buckets = bucket_lengths(pair_lengths(corpora), shapes)
    return Batches(corpora, tokens, run.config.seed, buckets)
