"""List the open corpora, or download one."""

import argparse
import shlex
from pathlib import Path

from stylejax.data.catalogue import CORPORA, HOST, OpenCorpus, download


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name", nargs="?", choices=CORPORA, metavar="NAME", help=f"one of {', '.join(CORPORA)}"
    )
    parser.add_argument(
        "--out", default="data", type=Path, metavar="DIR", help="writes DIR/NAME (default: data)"
    )
    parser.add_argument("--mirror", default=HOST, metavar="URL", help=f"in place of {HOST}")


def run(args: argparse.Namespace) -> None:
    if args.name is None:
        print("\n\n".join(map(_description, CORPORA)))
        return
    corpus, folder = CORPORA[args.name], args.out.expanduser() / args.name
    download(corpus, folder, args.mirror)
    print(f"{_description(args.name)}\n\nIt is in {folder}.")
    print(f"To train on it:\n  {_train_command(corpus, folder)}")


def _description(name: str) -> str:
    corpus = CORPORA[name]
    sizes = ", ".join(f"{size:,} {split}" for split, size in corpus.sizes.items())
    return (
        f"{name}: {' to '.join(corpus.sides)}; {sizes}\n"
        f"  Made by: {corpus.makers}\n"
        f"  Terms: {corpus.terms}"
    )


def _train_command(corpus: OpenCorpus, folder: Path) -> str:
    data: dict[str, object] = {"train": folder}
    if "train" not in corpus.sizes:
        data = {"train": folder / "dev", "test": folder / "test"}
    if "score" not in corpus.sides:
        data["source"], data["target"] = corpus.sides
    overrides = [f"--config.data.{key}={value}" for key, value in data.items()]
    return shlex.join(["stylejax", "train", *corpus.options, *overrides])
