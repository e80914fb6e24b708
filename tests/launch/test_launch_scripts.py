import shlex
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

HERE = Path(__file__).parent


def test_shellcheck():
    shellcheck = shutil.which("shellcheck", path=sysconfig.get_path("scripts"))
    scripts = [*(HERE.parents[1] / "launch").glob("*.sh"), *(HERE / "fakes").iterdir()]
    command = [shellcheck or "shellcheck", "--external-sources", *scripts]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("script", ["gpus.sh", "slurm.sh", "tpu.sh"])
def test_usage(site, script):
    assert site.run(script, "--help").stdout.startswith(f"Usage: launch/{script}")
    assert site.run(script, status=1).stderr


def test_gpus_becomes_stylejax_so_that_sigterm_reaches_it(site, overrides):
    site.plan("wait")
    process = site.start("gpus.sh", "--gpus=1,3", "--", "train", *overrides)
    assert site.calls(1) == [(process.pid, "cuda,cpu", "1,3", ["train", *overrides])]
    process.terminate()
    assert process.wait(20) == 143


def test_gpus_keeps_the_callers_choice_and_the_output(site):
    site.env["CUDA_VISIBLE_DEVICES"] = "2"
    assert site.run("gpus.sh", "--", "rewrite").stdout == "log of host 0\n"
    assert site.calls()[0].gpus == "2"


def test_gpus_refuses_a_machine_without_one(site):
    (site.root / "no-gpu").touch()
    assert "no GPU" in site.run("gpus.sh", "--", "train", status=1).stderr
    assert not site.calls()


def test_gpus_dry_run(site, overrides):
    printed = site.run("gpus.sh", "--dry-run", "--", "train", *overrides).stdout
    assert shlex.split(printed)[3:] == ["train", *overrides]
    assert not site.calls()
