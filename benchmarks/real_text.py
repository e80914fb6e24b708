"""Times a model from `--config=pretrained` on real text beside its export in the peers.

The peers get a row for each batch size. Needs the `peers` extra.
"""

import argparse
import os
import random
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import ctranslate2
from peer import PEERS
from processes import whole_process

import stylejax
from stylejax.data.lines import read_lines
from stylejax.evaluation.table import aligned

ON_GPU = ctranslate2.get_cuda_device_count() > 0
DEVICE, BATCHES = ("cuda", "128,512,2048") if ON_GPU else ("cpu", "32,64")
SYSTEMS = "CTranslate2:float16" if ON_GPU else "CTranslate2:float32,CTranslate2:int8"
LONE = 50  # sentences


def rate(rewrite: Callable[[list[str]], object], lines: list[str]) -> float:
    began = time.perf_counter()
    rewrite(lines)
    return len(lines) / (time.perf_counter() - began)


def one_by_one(rewrite: Callable[[list[str]], object], lines: list[str]) -> float:
    """The sentences per second of a second pass, when all is compiled and warm."""
    return [rate(lambda lines: [rewrite([line]) for line in lines], lines) for _ in range(2)][1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "source", "reference"):
        parser.add_argument(name)
    parser.add_argument("--beam", type=int, default=5)
    parser.add_argument("--precisions", default="auto", help="of stylejax, such as auto,float32")
    parser.add_argument("--peers", default=SYSTEMS, help="also such as transformers:bfloat16")
    parser.add_argument("--batches", default=BATCHES, help="of the peers")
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

    for precision in args.precisions.split(","):
        ours = stylejax.load(args.model, precision=precision).rewrite
        lone = one_by_one(partial(ours, beam=1), sample[:LONE])
        warm = [rate(partial(ours, beam=args.beam), sample) for _ in range(2)][1]
        command = [sys.executable, "-m", "stylejax", "rewrite", f"--model={args.model}"]
        command += [f"--beam={args.beam}", f"--precision={precision}", args.source]
        for _ in range(not args.cached):
            whole_process(command)
        report(f"stylejax {precision}", lone, warm, command)

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        stylejax.export(args.model, "huggingface", folder)
        ctranslate2.converters.TransformersConverter(scratch).convert(f"{scratch}/ctranslate2")
        for peer, precision in (each.split(":") for each in args.peers.split(",")):
            rewrite = PEERS[peer](folder, precision, DEVICE)
            lone = one_by_one(partial(rewrite, beam=1, batch=1), sample[:LONE])
            for batch in map(int, args.batches.split(",")):
                warm = rate(partial(rewrite, beam=args.beam, batch=batch), sample)
                command = [sys.executable, Path(__file__).with_name("peer.py"), peer, precision]
                command += [DEVICE, folder, args.source, args.beam, batch]
                report(f"{peer} {precision}, batch {batch}", lone, warm, command)
    print(aligned(rows))


if __name__ == "__main__":
    main()
