"""What needs processes of its own: being killed, and having several devices."""

import json
import os
import subprocess
import time

import jax
import numpy as np
import pytest
import toy
from toy import command

import stylejax
from stylejax.rewriting.model import Model


@pytest.fixture
def overrides(tmp_path):
    return toy.TINY | {"data.train": toy.write_pairs(tmp_path / "pairs.tsv")}


def weights(workdir):
    return np.concatenate([x.ravel() for x in jax.tree.leaves(Model.load(workdir).network.params)])


def test_a_killed_run_resumes_and_equals_an_unbroken_one(tmp_path, overrides):
    overrides |= {"finetune.steps": 240, "finetune.evaluate_every": 20, "finetune.patience": 0}
    arguments = ["train", *toy.flags(overrides | {"metric": "perplexity"})]
    command(*arguments, f"--workdir={tmp_path / 'unbroken'}")

    broken = tmp_path / "broken"
    # The first dies just after a save, and the second in the middle of one.
    for moment in ("step-40.json", "step-120*"):
        started = [*toy.COMMAND, *arguments, f"--workdir={broken}"]
        with subprocess.Popen(started, stderr=subprocess.DEVNULL) as process:
            checkpoints = "stages/finetune-*/scratch/checkpoints/"
            while process.poll() is None and not list(broken.glob(checkpoints + moment)):
                time.sleep(0.005)
            process.kill()
        assert not (broken / "results.json").exists()
    _, err = command(*arguments, f"--workdir={broken}")
    assert "Resuming finetune at step 1" in err
    np.testing.assert_array_equal(weights(broken), weights(tmp_path / "unbroken"))


def test_a_sharded_run_follows_a_single_device_and_loads_on_one(tmp_path, overrides):
    overrides |= {"precision": "float32", "metric": "perplexity"}
    one = stylejax.train(stylejax.load_config("small", overrides), tmp_path / "one")
    flags = toy.flags(overrides | {"mesh.fsdp": 2, "mesh.tensor": 2})
    eight = os.environ | {"JAX_NUM_CPU_DEVICES": "8"}
    command("train", *flags, f"--workdir={tmp_path / 'eight'}", env=eight)

    sharded = json.loads((tmp_path / "eight/results.json").read_text())
    assert sharded["parameter_bytes_per_device"] < 0.4 * one["parameter_bytes_per_device"]
    last = [results["history"]["finetune"][-1] for results in (one, sharded)]
    assert last[1] == pytest.approx(last[0], rel=1e-2)
    test = json.loads((tmp_path / "eight/test.json").read_text())
    assert stylejax.load(tmp_path / "eight").rewrite(test["sources"]) == test["outputs"]
