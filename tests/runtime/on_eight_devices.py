"""Run as a program on 8 simulated devices. Prints, for each mesh, what a model does on it."""

import json
import re
import sys
from functools import partial

import jax
import numpy as np
import toy

import stylejax
from stylejax.data.batches import Batch
from stylejax.models.attention import BlockDesign
from stylejax.models.families import make_model
from stylejax.models.interface import Architecture, initial_params
from stylejax.models.pretrained import PretrainedArchitecture
from stylejax.pipeline.config import settings_from
from stylejax.runtime.devices import prepare
from stylejax.runtime.mesh import bytes_per_device, make_mesh, placed, placed_batch
from stylejax.search.batch import Dials, Plan, search_batch
from stylejax.search.rules import Rules
from stylejax.training.loss import batch_loss
from stylejax.training.optimizer import make_optimizer
from stylejax.training.step import TrainState, initial_state, make_step

OPTIMIZER = make_optimizer(
    "adam", "float32", adam_b2=0.98, weight_decay=0.01, clip_norm=1.0, clip_value=0.0
)
COLLECTIVES = r"(all-reduce|all-gather|reduce-scatter|all-to-all|collective-permute)(?:-start)?\("
KEY = jax.random.key(0, impl="rbg")


def tiny(family):
    if family != "t5":
        return toy.random_model(family, copying=family == "transformer", vocabulary_size=16)
    sizes = {"width": 16, "heads": 2, "hidden": 24}
    model = make_model(
        PretrainedArchitecture(
            **{"family": "t5", "vocabulary_size": 16, "encoder_layers": 1, "decoder_layers": 1},
            **{"design": BlockDesign(**sizes, gated=True, bare=True), **sizes},
            **{"positions": 12, "buckets": 8, "tied": False},
        )
    )
    return model, initial_params(model, jax.random.key(0))


def behaviour(family, mesh, parts=1):
    model, params = tiny(family)
    batch = Batch(*np.random.default_rng(0).integers(3, 16, (2, 11, 8), dtype=np.int32))
    source, caps, seeds = placed_batch((batch.source, np.full(11, 6), np.zeros(11, "u4")), mesh)
    plan = Plan((model,), beam=2, steps=6, rules=Rules())
    found = search_batch((placed(params, mesh),), source, caps, seeds, Dials(), plan, mesh)
    state, losses = initial_state(params, OPTIMIZER, mesh), []
    step = make_step(partial(batch_loss, model, (0.1,)), OPTIMIZER, state, mesh, parts)
    for number in range(3):
        state, totals = step(state, placed_batch(batch, mesh, parts), KEY, number, 0.01)
        losses.append(float(totals.loss))
    outputs = np.asarray(found.tokens)[:11, 0].tolist()
    return {"losses": losses, "outputs": outputs, "bytes": bytes_per_device(state.params)}


def collectives(family, mesh, layers):
    """In the compiled step of the paper's model, which is never given any weights."""
    shape = stylejax.load_config(f"paper:{family}").model
    depth = {"encoder_layers": layers, "decoder_layers": layers} if layers else {}
    architecture = settings_from(Architecture, shape, vocabulary_size=32_000, **depth)
    model = make_model(architecture).clone(dropout=0.1)
    params = jax.eval_shape(lambda: initial_params(model, KEY))
    state = TrainState(params, jax.eval_shape(OPTIMIZER.init, params))
    step = make_step(partial(batch_loss, model, (0.1,)), OPTIMIZER, state, mesh)
    batch = Batch(*np.zeros((2, 128, 32), np.int32))
    return sorted(
        set(re.findall(COLLECTIVES, step.lower(state, batch, KEY, 0, 0.1).compile().as_text()))
    )


if __name__ == "__main__":
    prepare()
    check, family, *cases = sys.argv[1:]
    shapes = [[int(size) for size in case.split(",")] for case in cases]
    run = {"behaviour": behaviour, "collectives": collectives}[check]
    print(json.dumps([run(family, make_mesh(*shape[:3]), *shape[3:]) for shape in shapes]))
