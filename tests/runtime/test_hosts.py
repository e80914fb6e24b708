"""Real processes that meet on the loopback interface."""

import json
import signal
import socket
import subprocess
import time

import pytest
import toy

from stylejax.rewriting.model import Model


@pytest.fixture
def start(tmp_path):
    """Starts a command on two hosts."""
    processes = []

    def on_two_hosts(*arguments):
        with socket.create_server(("127.0.0.1", 0)) as free:
            meeting = [f"--coordinator=127.0.0.1:{free.getsockname()[1]}", "--hosts=2"]
        for host in range(2):
            command = [*toy.COMMAND, *map(str, arguments), *meeting, f"--host={host}"]
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            processes.append(subprocess.Popen(command, text=True, **pipes))
        return processes[-2:]

    yield on_two_hosts
    for process in processes:
        process.kill()


def finish(processes):
    outputs = [process.communicate(timeout=300) for process in processes]
    return [process.returncode for process in processes], *zip(*outputs, strict=True)


def wait_for(pattern, workdir, processes):
    while not list(workdir.glob(pattern)):
        assert processes[0].poll() is None, processes[0].communicate()[1]
        time.sleep(0.02)


def test_two_hosts_match_one_through_a_termination_and_a_death(tmp_path, start):
    overrides = toy.TINY | {
        "data.train": toy.write_pairs(tmp_path / "pairs.tsv"),
        "data.raw": toy.write_lines(tmp_path / "raw.txt", map(toy.styled, toy.sentences(300, 7))),
        "precision": "float32",
        "pretrain.evaluate_every": 10,
        "pretrain.steps": 60,
        "pretrain.epochs": 0,
        "finetune.evaluate_every": 10,
        "finetune.steps": 40,
    }
    workdir, command = tmp_path / "two", ["train", *toy.flags(overrides)]
    sharded = [*command, f"--workdir={workdir}", "--config.mesh.fsdp=2"]

    hosts = start(*sharded)
    wait_for("stages/pretrain-*/scratch/checkpoints/step-*.json", workdir, hosts)
    hosts[1].send_signal(signal.SIGTERM)
    statuses, _, errors = finish(hosts)
    assert statuses == [143, 143] and "Saved pretrain at step" in errors[0], errors

    hosts = start(*sharded)
    wait_for("stages/finetune-*/scratch/checkpoints/step-*.json", workdir, hosts)
    hosts[1].kill()
    statuses, _, errors = finish(hosts)
    assert 0 not in statuses and "Resuming pretrain" in errors[0], errors

    statuses, printed, errors = finish(start(*command, f"--workdir={workdir}"))  # another mesh
    assert statuses == [0, 0] and "Resuming finetune" in errors[0], errors
    assert "unchanged input" in printed[0] and not printed[1]

    toy.command(*command, f"--workdir={tmp_path / 'one'}")
    one, two = (Model.load(tmp_path / name) for name in ("one", "two"))
    assert one.identity == two.identity
    results = [json.loads((tmp_path / n / "results.json").read_text()) for n in ("one", "two")]
    losses = [[each["loss"] for each in r["history"]["finetune"][1:]] for r in results]
    assert losses[1] == pytest.approx(losses[0], rel=0.01)
    assert results[1]["test"]["bleu"] == pytest.approx(results[0]["test"]["bleu"], abs=1)

    lines = ["", *toy.sentences(8, 3)]
    rewriting = ["rewrite", f"--model={workdir}", toy.write_lines(tmp_path / "in.txt", lines)]
    statuses, printed, errors = finish(start(*rewriting))
    assert statuses == [0, 0] and not printed[1], errors
    assert printed[0].splitlines() == two.rewriter().rewrite(lines)


def test_hosts_are_joined_only_when_fully_asked_for():
    _, error = toy.command("train", "--hosts=2", status=1)
    assert "--coordinator" in error
