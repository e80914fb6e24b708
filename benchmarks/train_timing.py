"""What every system in the training benchmark is given, and how it is timed."""

import math
import pkgutil
import resource
import sys
import time
from collections.abc import Callable
from typing import NamedTuple, SupportsFloat

import jax
import numpy as np
from ml_collections import ConfigDict

from stylejax.data.batches import Batch
from stylejax.data.symbols import EOS, PAD, UNK
from stylejax.runtime import devices

BATCHES = 4  # that are trained on in turn
# Updates, for compiling and for optimiser state. A GPU also tunes kernels and records graphs.
WARM_UP = {"cpu": 2, "cuda": 20}


class Job(NamedTuple):
    config: ConfigDict
    is_pretrained: bool
    tokens: int  # of each side of a batch, padding included
    length: int
    seconds: float
    device: str
    dtype: str


class System(NamedTuple):
    """Its batches are on the device already, so that no system is timed on loading data."""

    name: str
    parameters: int  # that are trained
    update: Callable[[int], SupportsFloat]  # on the batch of that index; gives the loss
    wait: Callable[[], object]  # until the device has finished
    gpu_peak: Callable[[], int]


class Result(NamedTuple):
    name: str
    parameters: int
    rate: float  # target tokens a second, without padding
    peak: int  # bytes: of arrays on a GPU, or else resident beyond the imports, compiling too


def hardware(precision: str) -> tuple[str, str, str]:
    """PyTorch's name for JAX's device, the precision that the product takes, and both in words."""
    devices.prepare()
    device, dtype = jax.devices()[0], devices.training_dtype(precision)
    return "cuda" if device.platform == "gpu" else "cpu", dtype, f"{device.device_kind}, {dtype}"


def random_batches(job: Job) -> list[Batch]:
    """As in a bucket of real sentences, up to a quarter of a row is padding."""
    random, places = np.random.default_rng(0), np.arange(job.length)
    shape = (BATCHES, 2, math.ceil(job.tokens / job.length))
    ends = random.integers(job.length * 3 // 4, job.length, (*shape, 1))
    words = random.integers(UNK + 1, job.config.vocabulary.size, (*shape, job.length))
    tokens = np.select([places < ends, places == ends], [words, EOS], PAD)
    return [Batch(*sides) for sides in tokens.astype(np.int32)]


def measure(builder: str, job: Job) -> Result:
    devices.prepare()  # for the peers too, so that no gain comes from the settings of malloc
    build: Callable[[Job, list[Batch]], System] = pkgutil.resolve_name(builder)
    imports, batches = _peak_resident(), random_batches(job)
    system = build(job, batches)

    def seconds_for(updates: int) -> float:
        """Waits only at the end, as training does. The device is idle at both readings."""
        began = time.perf_counter()
        for number in range(updates):
            loss = system.update(number % BATCHES)
        system.wait()
        elapsed = time.perf_counter() - began
        if not math.isfinite(loss):
            raise ArithmeticError(f"The loss is {float(loss)}.")
        return elapsed

    seconds_for(WARM_UP[job.device])
    updates = math.ceil(job.seconds / seconds_for(1)) or 1
    tokens = sum(np.count_nonzero(batches[n % BATCHES].target != PAD) for n in range(updates))
    rate = tokens / seconds_for(updates)
    peak = system.gpu_peak() if job.device == "cuda" else _peak_resident() - imports
    return Result(system.name, system.parameters, rate, peak)


def _peak_resident() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
