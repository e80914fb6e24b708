"""Training a learned metric: a BERT-family encoder, fine-tuned to predict people's scores."""

import logging
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float
from ml_collections import ConfigDict

from stylejax.data.packing import NO_TEXT, PackedBatches, Rows, rows_per_batch
from stylejax.data.ratings import CRITERIA, Ratings, load_ratings
from stylejax.errors import UserError
from stylejax.evaluation.correlation import agreement, pearson
from stylejax.evaluation.regressor import LearnedMetric
from stylejax.hub.bert import BertTokens, find_bert, read_bert
from stylejax.models.bert import Bert, Regressor, regressor_params
from stylejax.models.interface import Params
from stylejax.pipeline.fitting import Task, fit_stage
from stylejax.pipeline.report import evaluator_report
from stylejax.pipeline.results import network_size
from stylejax.pipeline.run import Workspace
from stylejax.pipeline.stages import digest, exclusive
from stylejax.runtime.devices import training_dtype
from stylejax.runtime.files import checksum
from stylejax.runtime.mesh import batch_devices, placed
from stylejax.runtime.saved import saved_folder
from stylejax.training.loss import Totals

logger = logging.getLogger(__name__)
Batch = tuple[Rows, Float[Array, "row length"]]  # each token has its text's score


def train_evaluator(run: Workspace) -> dict[str, Any]:
    """Returns what `results.json` holds."""
    config = run.config
    train, dev, test = _ratings(config)
    logger.info("Learning to judge %s, as in:", config.criterion)
    logger.info("  %s\n  → %g", "\n  ".join(train.texts[0]), train.scores[0])
    sizes = len(train), len(dev), len(test)
    logger.info("There are %d examples for training, %d for dev and %d for test.", *sizes)
    with exclusive(run.workdir):
        metric, history = _finetuned(run, _initial(run), train, dev)
        inputs = [metric.identity, test.texts]
        predictions = run.stage("test", inputs, lambda _: metric.scores(test.texts)).result
        results = {
            "criterion": config.criterion,
            "examples": len(train),
            "range": [min(train.scores), max(train.scores)],
            **network_size(metric.params),
            "test": agreement(predictions, _scaled(test, train)),
            "history": {"finetune": history},
        }
        outputs = {"predictions": predictions, **vars(test)}
        run.publish(metric.save, outputs, evaluator_report(results), results)
    return results


def _ratings(config: ConfigDict) -> tuple[Ratings, Ratings, Ratings]:
    data, criterion = config.data, config.criterion
    if not data.train:
        raise UserError(
            f"An evaluator of {criterion} needs scored examples. Set --config.data.train to a "
            f"table, or a prefix of files, with {', '.join(CRITERIA[criterion])} and score."
        )
    train, dev, test = load_ratings(
        criterion, data.train, data.dev, data.test, data.seed, data.encoding
    )
    splits = train.sample(data.max_pairs, data.seed), dev.sample(data.max_dev, data.seed), test
    for name, split in zip(("train", "dev", "test"), splits, strict=True):
        if len(set(split.scores)) < 2:
            raise UserError(
                f"All of {name} ({len(split)} examples) has the same score, so nothing can "
                "correlate with it. Add examples with other scores."
            )
    return splits


def _scaled(ratings: Ratings, train: Ratings) -> Float[np.ndarray, " example"]:
    return np.interp(ratings.scores, (min(train.scores), max(train.scores)), (0, 1))


def _initial(run: Workspace) -> LearnedMetric:
    config = run.config
    if saved_folder(config.init):
        metric = LearnedMetric.load(config.init, precision=config.precision)
        params = placed(metric.params, run.mesh)
        return replace(metric, criterion=config.criterion, params=params, mesh=run.mesh)
    if not config.init:
        raise UserError("An evaluator needs an encoder. Set --config.init to a BERT-family model.")
    folder = find_bert(config.init)
    tokens, (shape, weights) = BertTokens(folder), read_bert(folder)
    model = Regressor(Bert(shape, training_dtype(config.precision)))
    params = placed(regressor_params(shape, weights, jax.random.key(config.seed)), run.mesh)
    length = min(config.data.max_length, shape.positions - shape.first_position)
    return LearnedMetric(
        checksum(folder), config.criterion, model, params, tokens, length, run.mesh
    )


def _finetuned(
    run: Workspace, metric: LearnedMetric, train: Ratings, dev: Ratings
) -> tuple[LearnedMetric, list[dict[str, float]]]:
    settings = run.config.finetune
    bert = metric.model.bert.clone(dropout=settings.dropout, inner_dropout=settings.inner_dropout)

    def task(_: Path) -> Task:
        parts, owners = metric.parts(train.texts)
        targets = _scaled(train, train)[owners].astype(np.float32)
        count = rows_per_batch(settings.batch_tokens, metric.length, batch_devices(run.mesh))
        batches = PackedBatches(parts, metric.length, count, run.config.seed)

        def batch_at(step: int) -> Batch:
            rows = batches[step]
            return rows, targets[np.asarray(rows.texts)]

        def dev_score(params: Params) -> float:
            return pearson(replace(metric, params=params).scores(dev.texts), dev.scores)

        return Task(partial(_squared_error, Regressor(bert)), batch_at, len(batches), dev_score)

    inputs = [metric.identity, train, dev]
    stage, params = fit_stage(run, "finetune", settings, metric.params, inputs, task)
    return replace(metric, identity=digest(stage), params=params), stage.result


def _squared_error(model: Regressor, params: Params, batch: Batch, key: Array) -> Totals:
    """Texts weigh the same whatever their length. The loop divides by the tokens again."""
    rows, targets = batch
    errors = (model.apply(params, rows, rngs={"dropout": key}) - targets) ** 2
    is_text = jnp.asarray(rows.texts) != NO_TEXT
    tokens = is_text.sum(dtype=jnp.float32)
    return Totals(tokens * errors.mean(where=is_text & (rows.positions == 0)), tokens)
