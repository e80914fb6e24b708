"""Kills a small pipeline at random moments, and checks that each rerun ends as an unbroken run."""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import jax
import numpy as np

from stylejax.rewriting.model import Model

SMALL = {
    **{"data.max_pairs": 200, "data.max_raw": 500, "data.max_dev": 10, "data.max_length": 32},
    **{"model.width": 32, "model.hidden": 64, "model.encoder_layers": 1, "vocabulary.size": 600},
    **{"search.fallback": False, "search.tune": False, "search.beam": 1},
    **{f"{stage}.steps": 60 for stage in ("pretrain", "finetune")},
    **{f"{stage}.shapes": 1 for stage in ("pretrain", "finetune")},
    **{f"{stage}.batch_tokens": 256 for stage in ("pretrain", "finetune")},
    **{f"{stage}.evaluate_every": 10 for stage in ("pretrain", "finetune")},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to `train`.")
    parser.add_argument("--kills", type=int, default=20)
    args, options = parser.parse_known_args()
    flags = [f"--config.{key}={value}" for key, value in SMALL.items()]

    def train(workdir: Path, seconds: float | None = None) -> bool:
        command = [sys.executable, "-m", "stylejax", "train", f"--workdir={workdir}"]
        try:  # a timeout sends SIGKILL
            subprocess.run(
                [*command, *flags, *options], capture_output=True, timeout=seconds, check=True
            )
        except subprocess.TimeoutExpired:
            return False
        except subprocess.CalledProcessError as error:
            sys.exit(error.stderr.decode())
        return True

    def weights(workdir: Path) -> list[jax.Array]:
        return jax.tree.leaves(Model.load(workdir).network.params)

    with tempfile.TemporaryDirectory() as scratch:
        train(Path(scratch, "compiled"))
        began = time.monotonic()
        train(unbroken := Path(scratch, "unbroken"))
        duration, draw, kills = time.monotonic() - began, random.Random(0), 0
        while kills < args.kills:
            workdir, moment = Path(tempfile.mkdtemp(dir=scratch)), draw.uniform(0.1, 1) * duration
            if not train(workdir, moment):
                stages = sorted(workdir.glob("stages/*"), key=lambda stage: stage.stat().st_mtime)
                train(workdir)
                same = all(map(np.array_equal, weights(workdir), weights(unbroken)))
                where, kills = stages[-1].name.rpartition("-")[0] if stages else "start", kills + 1
                print(f"killed after {moment:4.1f} s, in {where}: same weights {same}", flush=True)


if __name__ == "__main__":
    main()
