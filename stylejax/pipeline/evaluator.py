"""Training a learned metric: a BERT-family encoder, fine-tuned to predict people's scores."""

import logging
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float
from ml_collections import ConfigDict

from stylejax.data.packing import PackedBatches, Rows
from stylejax.data.ratings import CRITERIA, Ratings, load_ratings
from stylejax.errors import UserError
from stylejax.evaluation.correlation import agreement, pearson
from stylejax.evaluation.regressor import LearnedMetric
from stylejax.hub.bert import BertTokens, find_bert, read_bert
from stylejax.hub.files import checkpoint_identity
from stylejax.models.bert import Bert, Regressor, regressor_params
from stylejax.models.interface import Params
from stylejax.pipeline.fitting import Task, fit_stage
from stylejax.pipeline.report import evaluator_report
from stylejax.pipeline.results import network_size
from stylejax.pipeline.run import Workspace
from stylejax.pipeline.stages import digest, exclusive
from stylejax.runtime.devices import training_dtype
from stylejax.runtime.mesh import fetched, placed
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
        stage = run.stage("test", inputs, lambda _: metric.scores(test.texts), together=True)
        results = {
            "criterion": config.criterion,
            "examples": len(train),
            "range": [min(train.scores), max(train.scores)],
            **network_size(metric.params),
            "test": agreement(stage.result, _scaled(test, train)),
            "history": {"finetune": history},
        }
        outputs = {"predictions": stage.result, **vars(test)}
        whole = replace(metric, params=fetched(metric.params))  # one host saves it
        run.publish(whole.save, outputs, evaluator_report(results), results)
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
    return (np.array(ratings.scores) - min(train.scores)) / np.ptp(train.scores)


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
        checkpoint_identity(folder), config.criterion, model, params, tokens, length, run.mesh
    )


def _finetuned(
    run: Workspace, metric: LearnedMetric, train: Ratings, dev: Ratings
) -> tuple[LearnedMetric, list[dict[str, float]]]:
    settings = run.config.finetune
    bert = metric.model.bert.clone(dropout=settings.dropout, inner_dropout=settings.inner_dropout)

    def task() -> Task:
        parts, owners = metric.parts(train.texts)
        targets = _scaled(train, train)[owners].astype(np.float32)
        count = -(-settings.batch_tokens // metric.length)
        batches = PackedBatches(parts, metric.length, count, run.config.seed)

        def batch_at(step: int) -> Batch:
            rows = batches[step]
            return rows, targets[np.asarray(rows.texts) - 1]

        def dev_score(params: Params) -> float:
            return pearson(replace(metric, params=params).scores(dev.texts), dev.scores)

        loss = partial(_squared_error, Regressor(bert), fmean(len(part.tokens) for part in parts))
        return Task(loss, batch_at, len(batches), dev_score)

    inputs = [metric.identity, train, dev]
    stage, params = fit_stage(run, "finetune", settings, metric.params, inputs, task)
    return replace(metric, identity=digest(stage), params=params), stage.result


def _squared_error(
    model: Regressor, mean_length: float, params: Params, batch: Batch, key: Array
) -> Totals:
    """The loop counts tokens, but texts weigh the same: each counts as one of mean length."""
    rows, targets = batch
    errors = jnp.asarray(model.apply(params, rows, rngs={"dropout": key})) - targets
    weights = mean_length * jnp.logical_and(rows.texts, rows.positions == 0)
    return Totals(jnp.sum(weights * errors**2), weights.sum())
