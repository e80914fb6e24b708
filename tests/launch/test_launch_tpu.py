import os
import shlex
import signal

import pytest

REPOSITORY = "--repository=https://example.invalid/stylejax@v1"
RELAUNCH = ("relaunch", "pod", "--version=v", "--spot", "--poll=0.01", REPOSITORY)


@pytest.fixture
def tpu(site):
    return lambda *arguments, status=0: site.run("tpu.sh", *arguments, status=status)


@pytest.fixture
def installed(tpu):
    tpu("create", "pod", "--version=v")
    tpu("install", "pod", REPOSITORY)


def verbs(site):
    words = [line.split()[0] for line in site.lines("gcloud.log") if line]
    return [word for word in words if word in ("create", "delete")]


def test_from_create_to_delete(site, tpu, overrides):
    (site.root / "my data").mkdir()
    (site.root / "my data" / "a:b.csv").write_text("pairs")
    site.plan("wait wait")
    place = ("pod", "--zone=z", "--project=p")
    tpu("create", *place, "--accelerator-type=v6e-16", "--version=v")
    tpu("install", *place)
    tpu("copy", *place, "--data=my data/a:b.csv")
    tpu("run", *place, "--", "train", *overrides)

    join = ["--coordinator=worker0.invalid:8476", "--hosts=2"]
    for host, call in enumerate(site.calls(2)):
        assert call.arguments == ["train", *join, f"--host={host}", *overrides]
        assert call.platforms == "tpu,cpu"
        home = site.root / "tpu" / str(host)
        assert (home / "my data" / "a:b.csv").read_text() == "pairs"
        assert (home / ".stylejax/source/stylejax/cli/main.py").exists()
        package = f"stylejax[bucket,demo] @ file://{home}/.stylejax/source"
        assert site.lines(home / "installed")[-2:] == ["jax[tpu]", package]

    assert tpu("status", *place).stdout == "running\nrunning\n"  # it outlived the connection
    assert "in progress" in tpu("run", *place, "--", "train", status=1).stderr
    tpu("stop", *place)
    assert tpu("status", *place).stdout == "stopped\nstopped\n"
    assert site.lines("tpu/1/.stylejax/log")[-1].endswith("exit status 143")
    tpu("delete", *place)
    assert not (site.root / "tpu").exists()


def test_one_worker_joins_nobody(site, tpu):
    site.env["FAKE_HOSTS"] = "1"
    tpu(*RELAUNCH, "--", "sweep")
    assert [call.arguments for call in site.calls()] == [["sweep"]]
    assert site.lines("tpu/0/installed")[-1].endswith("@ git+https://example.invalid/stylejax@v1")


def test_logs_follow_a_worker(site, tpu, installed):
    site.plan("wait wait")
    tpu("run", "pod", "--", "train")
    site.calls(2)
    # The real tail, made to end with the run so that it does not outlive the test.
    tail = site.root / "bin" / "tail"
    real = tail.resolve()
    tail.unlink()
    tail.write_text(f'#!/bin/sh\nexec {real} -s 0.05 --pid={site.calls()[1].pid} "$@"\n')
    tail.chmod(0o755)
    logs = site.start("tpu.sh", "logs", "pod", "--worker=1")
    assert "stylejax train" in logs.stdout.readline()
    assert logs.stdout.readline() == "log of host 1\n"
    with (site.root / "tpu/1/.stylejax/log").open("a") as log:
        log.write("later\n")
    assert logs.stdout.readline() == "later\n"


def test_relaunch_replaces_a_preempted_tpu(site, tpu, overrides):
    (site.root / "pairs.csv").touch()
    (site.root / "fail-create").touch()  # no capacity at first
    site.plan("preempt 1")
    tpu(*RELAUNCH, "--data=pairs.csv", "--", "train", *overrides)
    assert verbs(site) == ["create", "create", "delete", "create"]
    assert [call.arguments[4:] for call in site.calls()] == [overrides] * 4
    assert (site.root / "tpu/1/pairs.csv").exists()


@pytest.mark.parametrize("interruption", ["143 1", "1 reboot"])
def test_relaunch_resumes_on_the_same_tpu(site, tpu, interruption):
    site.plan(interruption)
    tpu(*RELAUNCH, "--", "train")
    assert verbs(site) == ["create"]
    assert len(site.calls()) == 4


def test_relaunch_stops_at_a_real_failure(site, tpu):
    site.plan("0 1")
    assert "exit=0 exit=1" in tpu(*RELAUNCH, "--", "train", status=1).stderr
    assert len(site.calls()) == 2


def test_relaunch_stops_when_installing_fails(site, tpu):
    (site.root / "broken-package").touch()
    assert "Failed on a working TPU" in tpu(*RELAUNCH, "--", "train", status=1).stderr
    assert not site.calls()


def test_relaunch_gives_up_without_capacity(site, tpu):
    (site.root / "fail-create").touch()
    assert "Gave up" in tpu(*RELAUNCH, "--tries=1", "--", "train", status=1).stderr


@pytest.mark.parametrize(("action", "message"), [("stop", "stopped"), ("delete", "deleted")])
def test_relaunch_watches_a_run_and_does_not_undo_the_user(site, tpu, installed, action, message):
    site.plan("wait wait")
    tpu("run", "pod", "--", "train")
    site.calls(2)
    (site.root / "fail-list").touch()  # being offline is not a missing TPU
    watcher = site.start("tpu.sh", *RELAUNCH, "--", "train")
    assert any("Watching" in line for line in watcher.stderr)
    tpu(action, "pod")
    assert watcher.wait(20) == 1
    assert f"has been {message}" in watcher.stderr.read()
    assert verbs(site).count("create") == 1 and len(site.calls()) == 2


def test_the_run_outlives_the_watcher(site, tpu):
    site.plan("wait wait")
    watcher = site.start("tpu.sh", *RELAUNCH, "--", "train")
    site.calls(2)
    os.killpg(watcher.pid, signal.SIGHUP)
    watcher.wait(20)
    assert tpu("status", "pod").stdout == "running\nrunning\n"


def test_dry_run(site, tpu, overrides):
    words = shlex.split(tpu(*RELAUNCH, "--dry-run", "--", "train", *overrides).stdout)
    commands = [word.removeprefix("--command=") for word in words if " start " in word]
    assert [shlex.split(command)[6:] for command in commands] == [
        [f"--host={host}", *overrides] for host in (0, 1)
    ]
    assert not (site.root / "gcloud.log").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("create --version=v", "name"),
        ("create pod", "--version"),
        ("create pod --version=v --zone z", "equals sign"),
        ("run pod train", "after --"),
        ("run pod -- --workdir=w", "after --"),
        ("copy pod", "--data"),
        ("copy pod --data=missing", "missing"),
        ("copy pod --data=..", "under the current folder"),
        ("relaunch pod --version=v --poll=soon -- train", "--poll"),
    ],
)
def test_mistakes_are_refused_before_any_call(site, tpu, arguments, message):
    assert message in tpu(*arguments.split(), status=1).stderr
    assert not (site.root / "gcloud.log").exists()
