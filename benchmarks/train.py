"""Times whole training updates beside PyTorch, Sockeye and transformers, on the same batches.

The batches are random tokens, padded to one length. Each system has a process of its own, and
one GPU if JAX finds any. Needs the `peers` extra. Sockeye asks for an old PyTorch but runs on a
current one: `pip install --no-deps --target FOLDER sockeye`, and put FOLDER on PYTHONPATH.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from multiprocessing import get_context
from typing import Any, TypeVar

from train_timing import Job, Result, hardware, measure

from stylejax.cli.options import parse_overrides
from stylejax.errors import UserError
from stylejax.evaluation.table import aligned
from stylejax.pipeline.config import checked, load_config

T = TypeVar("T")
BUILDERS = {
    "stylejax": "train_stylejax:build",
    "eager": "train_torch:eager",
    "compile": "train_torch:compiled",
    "sockeye": "train_sockeye:build",
    "transformers": "train_transformers:build",
}
PEERS = {
    "transformer": ("eager", "compile", "sockeye"),
    "lstm": ("eager",),  # torch.compile does not trace nn.LSTM
    "conv": ("eager", "compile"),
    "bart": ("transformers",),
}
TOKENS = {"cuda": [4096, 32_768], "cpu": [512]}
TOLERANCE = 0.002  # of parameter counts: nn.LSTM has two biases, and Sockeye's attention none
HEADINGS = ["", "batch", "trained parameters", "target tokens/s", "peak GB", "stylejax is"]


def alone(function: Callable[..., T], *arguments: Any) -> T:
    """In a new process, since neither JAX nor PyTorch gives back a GPU's memory."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def compared(model: str, job: Job, peers: list[str]) -> Iterator[list[str] | None]:
    """A row for each system, or None where it fails, so that the others' figures are kept."""
    ours: Result | None = None
    for system in ("stylejax", *peers):
        print(f"{model}, {job.tokens} tokens: {system}", file=sys.stderr)
        try:
            result = alone(measure, BUILDERS[system], job)
            ours = ours or result
            if abs(result.parameters / ours.parameters - 1) > TOLERANCE:
                raise ValueError(f"it trains {result.parameters} parameters, not {ours.parameters}")
        except Exception as error:  # most often for want of memory
            print(f"{system} failed: {error!r}{error.__cause__ or ''}", file=sys.stderr)
            yield None
            if ours is None:
                return
        else:
            figures = f"{result.parameters:,}", f"{result.rate:,.0f}", f"{result.peak / 1e9:.2f}"
            ratio = "" if result is ours else f"{ours.rate / result.rate:.2f}x"
            yield [f"{model}: {result.name}", str(job.tokens), *figures, ratio]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.epilog = (
        "Set any key with --config.KEY=VALUE, as in --config.model.width=64. The settings are "
        "those of finetune. BART's batch is finetune.batch_tokens, and its checkpoint is init."
    )
    add, all_peers = parser.add_argument, list(BUILDERS)[1:]
    add("--models", nargs="+", choices=list(PEERS), default=list(PEERS))
    add("--peers", nargs="*", choices=all_peers, default=all_peers)
    add("--tokens", type=int, nargs="+", help=f"in a batch of the paper's models: {TOKENS}")
    add("--length", type=int, default=32, help="of a padded sentence")
    add("--seconds", type=float, default=10, help="for each measurement")
    args, rest = parser.parse_known_args()
    try:
        names = {m: "pretrained" if m == "bart" else f"paper:{m}" for m in args.models}
        configs = {m: checked(load_config(n, parse_overrides(rest))) for m, n in names.items()}
    except UserError as error:
        parser.error(str(error))
    if "transformer" in configs and "sockeye" in args.peers and not find_spec("sockeye"):
        print("Sockeye is not installed, and is skipped.")
        args.peers.remove("sockeye")

    device, dtype, description = alone(hardware, configs[args.models[0]].precision)
    rows: list[list[str] | None] = [HEADINGS]
    for model, config in configs.items():
        sizes = [config.finetune.batch_tokens] if model == "bart" else args.tokens
        for tokens in sizes or TOKENS[device]:
            job = Job(config, model == "bart", tokens, args.length, args.seconds, device, dtype)
            rows += compared(model, job, [peer for peer in PEERS[model] if peer in args.peers])
    print(description, aligned([row for row in rows if row]), sep="\n")
    sys.exit(None in rows)


if __name__ == "__main__":
    main()
