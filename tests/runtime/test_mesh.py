import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

PROGRAM = Path(__file__).with_name("on_eight_devices.py")


def on_eight_devices(*arguments):
    env = os.environ | {"JAX_NUM_CPU_DEVICES": "8", "PYTHONPATH": str(PROGRAM.parents[1])}
    done = subprocess.run([sys.executable, PROGRAM, *arguments], env=env, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


# As data,fsdp,tensor, and then the parts that a batch is accumulated in.
@pytest.mark.parametrize(
    ("family", "meshes"),
    [
        ("transformer", ["8,1,1", "1,8,1,2", "2,2,2"]),
        ("lstm", ["2,2,2"]),
        ("conv", ["2,2,2"]),
        ("t5", ["2,2,2"]),
    ],
)
def test_a_mesh_changes_the_memory_and_nothing_else(family, meshes):
    one, *others = on_eight_devices("behaviour", family, "1,1,1", *meshes)
    assert one["losses"][-1] < one["losses"][0]
    for mesh, other in zip(meshes, others, strict=True):
        assert other["losses"] == pytest.approx(one["losses"], rel=1e-4)
        assert other["outputs"] == one["outputs"]
        is_whole = mesh == "8,1,1"
        assert other["bytes"] == one["bytes"] if is_whole else other["bytes"] < one["bytes"] * 0.8


@pytest.mark.parametrize("family", ["transformer", "lstm", "conv"])
def test_the_step_holds_the_expected_collectives_and_no_others(family):
    """With one layer on each side. Given 0 layers, the program takes the full depth."""
    replicated, sharded = on_eight_devices("collectives", family, "8,1,1,1", "2,2,2,1")
    assert replicated == ["all-reduce"]
    assert {"all-gather"} < set(sharded) <= {"all-gather", "all-reduce", "reduce-scatter"}
