"""Times a model from `--config=pretrained` on real text beside its export in the peers.

Each peer takes the batch size that was best for it on a sample. Needs the `peers` extra.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import ctranslate2
from peer import PEERS

import stylejax
from stylejax.data.lines import read_lines
from stylejax.evaluation.table import aligned

ON_GPU = ctranslate2.get_cuda_device_count() > 0
DEVICE, BATCHES = ("cuda", "128,512,2048") if ON_GPU else ("cpu", "32,64")
SYSTEMS = "CTranslate2:float16" if ON_GPU else "CTranslate2:float32,CTranslate2:int8"


def rate(rewrite: Callable[[list[str]], object], lines: list[str]) -> float:
    began = time.perf_counter()
    rewrite(lines)
    return len(lines) / (time.perf_counter() - began)


def one_by_one(rewrite: Callable[[list[str]], object], lines: list[str]) -> float:
    """The sentences per second of a second pass, when all is compiled and warm."""
    return [rate(lambda lines: [rewrite([line]) for line in lines], lines) for _ in range(2)][1]


def whole_process(command: list[object]) -> tuple[list[str], float, float]:
    """Its output lines, seconds, and peak memory on the host in GB."""
    with tempfile.NamedTemporaryFile() as peak:
        began = time.perf_counter()
        timed = ["time", "--format=%M", f"--output={peak.name}", *map(str, command)]
        printed = subprocess.run(timed, stdout=subprocess.PIPE, check=True).stdout.decode()
        return printed.split("\n")[:-1], time.perf_counter() - began, int(peak.read()) / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "source", "reference"):
        parser.add_argument(name)
    parser.add_argument("--beam", type=int, default=5)
    parser.add_argument("--peers", default=SYSTEMS, help="also such as transformers:bfloat16")
    parser.add_argument("--batches", default=BATCHES, help="for the peers to choose from")
    parser.add_argument("--sample", type=int, default=4096 if ON_GPU else 128, help="when warm")
    parser.add_argument("--cached", action="store_true", help="this file has been compiled for")
    args = parser.parse_args()
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # the peers share the GPU
    lines, references = read_lines(args.source), read_lines(args.reference)
    sample = random.Random(0).sample(lines, min(args.sample, len(lines)))
    rows = [["", "greedy, one by one /s", "warm /s", "whole file, s", "peak GB", "BLEU"]]

    def report(name: str, lone: float, warm: float, command: list[object]) -> None:
        outputs, seconds, memory = whole_process(command)
        bleu = stylejax.evaluate(lines, outputs, references)["bleu"]
        rows.append([name, *(f"{x:.2f}" for x in (lone, warm, seconds, memory, bleu))])
        print(*rows[-1], file=sys.stderr)

    rewriter = stylejax.load(args.model)
    lone = one_by_one(partial(rewriter.rewrite, beam=1), sample[:20])
    warm = [rate(partial(rewriter.rewrite, beam=args.beam), sample) for _ in range(2)][1]
    command = [sys.executable, "-m", "stylejax", "rewrite", f"--model={args.model}", args.source]
    for _ in range(not args.cached):
        whole_process([*command, f"--beam={args.beam}"])
    report("stylejax", lone, warm, [*command, f"--beam={args.beam}"])

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        stylejax.export(args.model, "huggingface", folder)
        ctranslate2.converters.TransformersConverter(scratch).convert(f"{scratch}/ctranslate2")
        for peer, precision in (each.split(":") for each in args.peers.split(",")):
            rewrite = PEERS[peer](folder, precision, DEVICE)
            lone = one_by_one(partial(rewrite, beam=1, batch=1), sample[:20])
            warm, batch = max(
                (rate(partial(rewrite, beam=args.beam, batch=size), sample), size)
                for size in map(int, args.batches.split(","))
            )
            command = [sys.executable, Path(__file__).with_name("peer.py"), peer, precision]
            command += [DEVICE, folder, args.source, args.beam, batch]
            report(f"{peer} {precision}, batch {batch}", lone, warm, command)
    print(aligned(rows))


if __name__ == "__main__":
    main()
