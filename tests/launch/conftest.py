import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import pytest

LAUNCH = Path(__file__).parents[2] / "launch"
FAKES = Path(__file__).parent / "fakes"
# PATH holds these and the fakes alone, so no test can reach a real gcloud or sbatch.
TOOLS = (
    "awk bash cat cp date dirname env flock gzip ln mkdir mktemp mv rm seq setsid sleep tail tar "
    "touch true wc"
)


class Call(NamedTuple):
    pid: int
    platforms: str
    gpus: str
    arguments: list[str]


class Site:
    """A folder in which the fakes keep their state and record what they are asked."""

    def __init__(self, root):
        self.root = root
        self.processes = []
        for folder in ("bin", "calls"):
            (root / folder).mkdir()
        for tool in TOOLS.split():
            (root / "bin" / tool).symlink_to(shutil.which(tool))
        path = f"{FAKES}:{root / 'bin'}"
        self.env = {"PATH": path, "FAKE": str(root), "FAKE_HOSTS": "2", "HOME": str(root)}
        self.plan()

    def plan(self, *attempts):
        """For each attempt, a word a host: an exit status, `wait`, `preempt` or `reboot`."""
        (self.root / "plan").write_text("\n".join(attempts))

    def start(self, script, *arguments):
        process = subprocess.Popen(
            [LAUNCH / script, *arguments],
            cwd=self.root,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.processes.append(process)
        return process

    def run(self, script, *arguments, status=0):
        process = self.start(script, *arguments)
        output, errors = process.communicate(timeout=20)
        assert process.returncode == status, errors
        return subprocess.CompletedProcess(process.args, status, output, errors)

    def calls(self, count=0):
        """Calls of stylejax by attempt and host, once there are at least `count`."""
        deadline = time.monotonic() + 20
        while len(files := sorted((self.root / "calls").iterdir())) < count:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        records = [file.read_bytes().decode().split("\0")[:-1] for file in files]
        return [Call(int(pid), platforms, gpus, rest) for pid, platforms, gpus, *rest in records]

    def lines(self, name):
        return (self.root / name).read_text().splitlines()


@pytest.fixture
def site(tmp_path):
    if sys.platform != "linux":
        pytest.skip("the fakes run the workers' side, which needs Linux")
    site = Site(tmp_path)
    yield site
    (tmp_path / "finish").touch()
    for process in site.processes:
        process.kill()
        process.wait()


@pytest.fixture
def overrides():
    """Arguments that a shell would change if it read them once too often."""
    return [
        "--config.a=$(echo no) `echo no` $HOME",
        "--config.b=two  spaces ",
        "--config.c=it's \"quoted\" \\' \\\\ & ; | #",
        "--config.d=line\nbreak\ttab\n",
        "--config.e=ünï…😀 %s !",
        *("", "*", "~", ":", "{a,b}", "--", "--dry-run", "\n"),
    ]
