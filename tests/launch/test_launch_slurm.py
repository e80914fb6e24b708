import os
import shlex
import signal


def test_one_node_joins_nobody(site):
    site.run("slurm.sh", "--cpus-per-task=8", "--", "train")
    assert [call.arguments for call in site.calls()] == [["train"]]
    assert "--cpus-per-task=8" in site.lines("srun.log")[0]


def test_each_node_gets_its_number_and_the_overrides(site, overrides):
    site.run("slurm.sh", "--nodes=3", "--", "train", *overrides)
    join = ["--coordinator=node0.invalid:21234", "--hosts=3"]
    expected = [["train", *join, f"--host={host}", *overrides] for host in range(3)]
    assert [call.arguments for call in site.calls()] == expected


def test_sigterm_before_the_limit_requeues(site):
    site.plan("wait wait")
    job = site.start("slurm.sh", "--nodes=2", "--", "train")
    for call in site.calls(2):
        os.kill(call.pid, signal.SIGTERM)
    assert job.wait(20) == 0
    assert site.lines("exits") == ["143", "0"]
    assert {"--signal=TERM@300", "--requeue"} <= set(site.lines("sbatch.log")[0].split())


def test_a_failure_is_not_requeued(site):
    site.plan("0 1")
    site.run("slurm.sh", "--nodes=2", "--", "train")
    assert site.lines("exits") == ["1"]


def test_requeues_are_bounded(site):
    site.plan("143", "143", "143")
    assert "after 1 requeues" in site.run("slurm.sh", "--requeues=1", "--", "train").stderr
    assert site.lines("exits") == ["143", "143"]


def test_a_sweep_is_an_array_whose_cells_requeue_alone(site, overrides):
    site.plan("0 143 0")
    site.run("slurm.sh", "--nodes=2", "--", "sweep", *overrides)
    expected = [["sweep", f"--index={index}", *overrides] for index in (0, 1, 2, 1)]
    assert [call.arguments for call in site.calls()] == expected


def test_the_users_array_wins(site):
    site.run("slurm.sh", "--array=1-1", "--", "sweep")
    assert [call.arguments for call in site.calls()] == [["sweep", "--index=1"]]


def test_a_mistaken_sweep_is_not_submitted(site):
    site.run("slurm.sh", "--", "sweep", "--config=typo", status=1)
    assert not (site.root / "sbatch.log").exists()


def test_dry_run(site, overrides):
    words = shlex.split(site.run("slurm.sh", "--dry-run", "--", "sweep", *overrides).stdout)
    assert words[0] == "sbatch" and "--array=0-2" in words
    assert shlex.split(words[-1]) == overrides
    assert not (site.root / "sbatch.log").exists()
