"""Time and memory of training on a tenth of Multi30k and on all of it.

python benchmarks/sfst_scaling.py DATA
"""

import argparse
import multiprocessing
import resource
import time
from pathlib import Path

from sfst_quality import TASKS

from stylejax.sfst.settings import SfstSettings
from stylejax.sfst.train import train_transducer


def measure(data: Path, pairs: int) -> tuple[float, float]:
    """Seconds, and the megabytes by which training raises the peak resident size (on Linux)."""
    sources, (targets,) = TASKS["multi30k-tok"].read(data, "train")
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.perf_counter()
    train_transducer(sources[:pairs], targets[:pairs], "13a", SfstSettings(aligner="eflomal"))
    seconds = time.perf_counter() - start
    return seconds, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    print("| Pairs | Seconds | Megabytes |")
    for pairs in (2900, 29000):
        with multiprocessing.get_context("spawn").Pool(1) as fresh_process:
            seconds, megabytes = fresh_process.apply(measure, (data, pairs))
        print(f"| {pairs:,} | {seconds:.1f} | {megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    main()
