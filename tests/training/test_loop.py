"""The loop on linear regression, where a step costs nothing."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from stylejax.errors import UserError
from stylejax.runtime.mesh import make_mesh
from stylejax.training import checkpoints, loop
from stylejax.training.loop import fit
from stylejax.training.loss import Totals
from stylejax.training.optimizer import make_optimizer
from stylejax.training.schedule import Progress, Schedule

TRUTH = np.array([1.0, -2.0, 0.5], "f4")
PLAN = {
    "steps": 120,
    "learning_rate": 0.3,
    "warmup": 5,
    "schedule": "plateau",
    "evaluate_every": 15,
    "plateau_patience": 1,
    "plateau_factor": 0.5,
    "patience": 0,
    "average": 3,
}


class Killed(Exception):
    pass


def noisy_loss(params, x, key):
    error = x @ (params["w"] - TRUTH) + jax.random.normal(key, (len(x),))
    return Totals(jnp.sum(error**2), jnp.float32(len(x)))


def closeness(params):
    return -float(np.abs(params["w"] - TRUTH).sum())


def train(folder, die_at=None, nan_at=None, score=closeness, seen=None, **plan):
    def batch_at(step):
        if step == die_at:
            raise Killed
        if seen is not None:
            seen.append(step)
        x = np.random.default_rng(step).normal(size=(8, 3)).astype("f4")
        return x * np.nan if step == nan_at else x

    params, history = fit(
        "finetune",
        {"w": jnp.zeros(3)},
        noisy_loss,
        batch_at,
        score,
        optimizer=make_optimizer(
            "adam", "float32", adam_b2=0.98, weight_decay=0, clip_norm=1, clip_value=0
        ),
        plan=Schedule(**PLAN | plan),
        seed=1,
        mesh=make_mesh(),
        folder=folder / "checkpoints",
        logs=folder / "logs",
    )
    return np.asarray(params["w"]).tolist(), history


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return train(tmp_path_factory.mktemp("unbroken"))


def test_it_learns_and_returns_nothing_worse_than_its_best(unbroken):
    weights, history = unbroken
    assert (
        closeness({"w": np.array(weights, "f4")}) >= max(point["dev"] for point in history) > -0.5
    )


def test_interrupted_runs_end_as_an_unbroken_one(tmp_path, unbroken):
    for step in (7, 50, 61, 119):
        with pytest.raises(Killed):
            train(tmp_path, die_at=step)
    seen = []
    assert train(tmp_path, seen=seen) == unbroken
    assert seen == list(range(105, 120))
    assert len(list((tmp_path / "checkpoints").glob("step-*.json"))) == 2
    assert list((tmp_path / "logs").glob("events.*"))


def test_a_damaged_checkpoint_gives_way_to_the_one_before(tmp_path, unbroken):
    with pytest.raises(Killed):
        train(tmp_path, die_at=65)
    files = [path for path in (tmp_path / "checkpoints/step-60").rglob("*") if path.is_file()]
    files[0].write_bytes(files[0].read_bytes()[:-1])
    seen = []
    assert train(tmp_path, seen=seen) == unbroken
    assert seen[0] == 45


@pytest.mark.parametrize("writer", ["save_arrays", "write_json"])
def test_a_save_that_is_cut_short_loses_no_earlier_one(writer, tmp_path, unbroken, monkeypatch):
    write = getattr(checkpoints, writer)

    def until_the_disk_fills(path, content):
        if path.stem == "step-60":
            path.mkdir() if writer == "save_arrays" else path.write_text('{"progress": ')
            raise OSError("No space left on device")
        write(path, content)

    with monkeypatch.context() as patch, pytest.raises(OSError):
        patch.setattr(checkpoints, writer, until_the_disk_fills)
        train(tmp_path)
    seen = []
    assert train(tmp_path, seen=seen) == unbroken
    assert seen[0] == 45


def test_a_slow_run_saves_between_its_evaluations(tmp_path, unbroken, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(loop, "_SECONDS_BETWEEN_SAVES", 0)
        train(tmp_path, die_at=14)
    seen = []
    assert train(tmp_path, seen=seen)[0] == unbroken[0]
    assert seen[0] == 10


def test_nan_stops_training_and_keeps_the_last_good_checkpoint(tmp_path, unbroken):
    with pytest.raises(UserError, match=r"NaN.*finetune.learning_rate"):
        train(tmp_path, nan_at=44)
    assert train(tmp_path) == unbroken


def test_training_that_only_does_harm_stops_early_and_returns_its_start(tmp_path):
    weights, history = train(tmp_path, score=lambda params: -closeness(params), patience=3)
    assert weights == [0, 0, 0]
    assert history[-1]["step"] == 45


def test_the_rate_warms_up_and_falls_after_plateaus():
    plan = Schedule(**PLAN | {"plateau_patience": 2})
    progress = Progress(step=1)
    assert progress.rate(plan) == pytest.approx(0.3 * 2 / 5)
    rates = []
    for progress.step, score in enumerate([1, 2, 2, 1, 1, 3, 0, 0], start=10):
        progress.record(score, plan)
        rates.append(progress.rate(plan) / 0.3)
    assert rates == pytest.approx([1, 1, 1, 0.5, 0.5, 0.5, 0.5, 0.25])


def test_the_linear_rate_holds_and_then_falls_to_zero():
    plan = Schedule(**PLAN | {"schedule": "linear", "steps": 100})
    rates = [Progress(step=step).rate(plan) for step in (10, 30, 65, 100)]
    assert rates == pytest.approx([0.3, 0.3, 0.15, 0])
