"""Times features through the command and the Python API, on an input and on ten times as much.

The compilation cache starts empty. The command runs twice on the small input, to show what
compiling costs, and once on the large one. The API's times include loading, but not imports.
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from processes import whole_process

import stylejax
from stylejax.data.lines import read_lines
from stylejax.evaluation.table import aligned

HEADINGS = ["seconds", "size", "first", "again", "API", "10x", "10x API", "10x peak GB"]


class Use(NamedTuple):
    arguments: Callable[[], list[object]]
    call: Callable[[], object]


class Inputs(NamedTuple):
    sources: list[str]
    targets: list[str]
    scratch: Path

    def files(self, size: int) -> tuple[Path, Path]:
        paths = self.scratch / f"{size}.src", self.scratch / f"{size}.tgt"
        for path, lines in zip(paths, (self.sources, self.targets), strict=True):
            path.write_text("".join(f"{line}\n" for line in lines[:size]), "utf-8")
        return paths


def rewrite(models: list[str], inputs: Inputs, size: int) -> Use:
    source, _ = inputs.files(size)
    return Use(
        lambda: ["rewrite", *(f"--model={model}" for model in models), source],
        lambda: stylejax.load(*models).rewrite(read_lines(source)),
    )


def evaluate(inputs: Inputs, size: int) -> Use:
    source, target = inputs.files(size)
    return Use(
        lambda: ["evaluate", f"--source={source}", f"--output={source}", f"--reference={target}"],
        lambda: stylejax.evaluate(*map(read_lines, (source, source, target))),
    )


def train_transducer(inputs: Inputs, size: int) -> Use:
    prefix = inputs.files(size)[0].with_suffix("")
    workdir = partial(tempfile.mkdtemp, dir=inputs.scratch)
    config = stylejax.load_config("sfst", {"data.train": prefix})
    return Use(
        lambda: [
            "train",
            "--config=sfst",
            f"--config.data.train={prefix}",
            f"--workdir={workdir()}",
        ],
        lambda: stylejax.train(config, workdir()),
    )


def speech(model: str, audio: list[str], size: int) -> Use:
    return Use(
        lambda: ["speech", f"--model={model}", *audio[:size]],
        lambda: stylejax.load_speech(model).translate(audio[:size]),
    )


def figures(use: Callable[[int], Use], size: int) -> Iterator[float]:
    for each, runs in ((use(size), 2), (use(10 * size), 1)):
        for _ in range(runs):
            finished = whole_process([sys.executable, "-m", "stylejax", *each.arguments()])
            yield finished.seconds
        began = time.perf_counter()
        each.call()
        yield time.perf_counter() - began
    yield finished.peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("source", help="of 20,000 lines or more")
    add("target")
    add("models", nargs="*", metavar="LINES:MODEL[+MODEL]", help="to rewrite so many lines with")
    add("--speech", nargs="+", metavar="FILE", help="a transducer, and then recordings")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["JAX_COMPILATION_CACHE_DIR"] = scratch + "/compiled"
        os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0.2"  # as by default
        inputs = Inputs(read_lines(args.source), read_lines(args.target), Path(scratch))
        features = [
            (f"rewrite {models}", partial(rewrite, models.split("+"), inputs), int(size))
            for size, models in (each.split(":", 1) for each in args.models)
        ]
        features += [
            (use.__name__, partial(use, inputs), 2000) for use in (evaluate, train_transducer)
        ]
        if args.speech:
            model, *audio = args.speech
            features.append(("speech", partial(speech, model, audio), len(audio) // 10))
        rows = [HEADINGS]
        for name, use, size in features:
            rows.append([name, str(size), *(f"{figure:.1f}" for figure in figures(use, size))])
            print(*rows[-1], file=sys.stderr)
    print(aligned(rows))


if __name__ == "__main__":
    main()
