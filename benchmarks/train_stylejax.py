"""The product's own update, put together as `pipeline.fitting` and `training.loop` do."""

import re
from functools import partial
from itertools import count

import jax
from jax import Array
from train_timing import Job, System

from stylejax.data.batches import Batch
from stylejax.models.families import make_model
from stylejax.models.interface import Architecture, Params, Seq2Seq, initial_params
from stylejax.pipeline.config import settings_from
from stylejax.rewriting.hub_model import checkpoint_engine, find_checkpoint
from stylejax.runtime.memory import release_spare_memory
from stylejax.runtime.mesh import make_mesh, parameter_name, placed, placed_batch
from stylejax.training.loss import batch_loss
from stylejax.training.optimizer import SETTINGS, make_optimizer
from stylejax.training.step import initial_state, make_step


def build(job: Job, batches: list[Batch]) -> System:
    settings, key = job.config.finetune, jax.random.key(job.config.seed, impl="rbg")
    mesh = make_mesh(data=1)  # the peers have one device too
    model, params = _network(job, key)
    dropout = {"dropout": settings.dropout, "inner_dropout": settings.inner_dropout}
    model = model.clone(dtype=job.dtype, **dropout)
    loss = partial(batch_loss, model, (settings.label_smoothing, settings.generator_share))
    optimizer = make_optimizer(settings.optimizer, job.dtype, **{k: settings[k] for k in SETTINGS})
    state = initial_state(placed(params, mesh), optimizer, mesh)
    step = make_step(loss, optimizer, state, mesh, settings.accumulate)
    on_device = [placed_batch(batch, mesh, settings.accumulate) for batch in batches]
    numbers = count()

    def update(index: int) -> Array:
        nonlocal state
        state, totals = step(state, on_device[index], key, next(numbers), settings.learning_rate)
        release_spare_memory(totals)
        return totals.loss

    trained = sum(
        array.size
        for path, array in jax.tree.leaves_with_path(params)
        if not (settings.frozen and re.search(settings.frozen, parameter_name(path)))
    )
    return System(
        "stylejax",
        trained,
        update,
        wait=lambda: jax.block_until_ready(state),
        gpu_peak=lambda: jax.devices()[0].memory_stats()["peak_bytes_in_use"],
    )


def _network(job: Job, key: Array) -> tuple[Seq2Seq, Params]:
    config = job.config
    if job.is_pretrained:
        engine = checkpoint_engine(
            find_checkpoint(config.init), "", config.precision, make_mesh(data=1)
        )
        return engine.models[0], engine.params[0]
    shape = settings_from(Architecture, config.model, vocabulary_size=config.vocabulary.size)
    model = make_model(shape)
    return model, jax.jit(partial(initial_params, model))(key)
