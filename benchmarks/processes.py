"""A command's output, time and memory, as GNU time reports it."""

import subprocess
import tempfile
import time
from collections.abc import Sequence
from typing import NamedTuple


class Finished(NamedTuple):
    lines: list[str]
    seconds: float
    peak: float  # GB on the host


def whole_process(command: Sequence[object]) -> Finished:
    with tempfile.NamedTemporaryFile() as peak:
        began = time.perf_counter()
        timed = ["time", "--format=%M", f"--output={peak.name}", *map(str, command)]
        printed = subprocess.run(timed, stdout=subprocess.PIPE, check=True).stdout.decode()
        seconds = time.perf_counter() - began
        return Finished(printed.split("\n")[:-1], seconds, int(peak.read()) / 2**20)
