"""Arguments that several commands take."""

import argparse
from collections.abc import Iterator, Sequence
from typing import Any

from stylejax.data.lines import iter_chunks
from stylejax.errors import UserError
from stylejax.rewriting.engine import SearchOptions

_LINES_AT_ONCE = 10_000  # enough to sort into batches of like length


def add_config(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", default="small", metavar="NAME[:VARIANT]|FILE.py")
    parser.epilog = "Set any key with --config.KEY=VALUE, as in --config.data.train=pairs.csv."
    parser.set_defaults(overrides=[])


def parse_overrides(words: Sequence[str]) -> dict[str, str]:
    """Reads `--config.KEY=VALUE` and `--config.KEY VALUE`."""
    overrides, remaining = {}, iter(words)
    for word in remaining:
        if not word.startswith("--config."):
            raise UserError(f"{word!r} is not an option. Set a key with --config.KEY=VALUE.")
        key, equals, given = word.removeprefix("--config.").partition("=")
        value = given if equals else next(remaining, "--")
        if not equals and value.startswith("--"):
            raise UserError(f"{word} has no value. Write {word}=VALUE.")
        overrides[key] = value
    return overrides


def add_input_and_search(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", metavar="FILE", help="one text a line (default: standard input)")
    add("--encoding", default="utf-8", metavar="NAME", help="of the input (default: utf-8)")
    add("--beam", type=int, help="beam size; 1 is greedy (default: the model's, usually 5)")
    add("--temperature", type=float, default=0.0, help="above 0, sample instead of searching")
    add("--seed", type=int, default=0, help="for sampling")
    add("--precision", default="auto", choices=("auto", "float32", "bfloat16"), help="of products")


def search_options(args: argparse.Namespace) -> dict[str, Any]:
    """Checked at once, before any model is loaded."""
    from stylejax.rewriting.rewriter import check_options

    options = {name: getattr(args, name) for name in vars(SearchOptions()) if name in args}
    check_options(SearchOptions(**options))
    return options


def input_chunks(args: argparse.Namespace) -> Iterator[list[str]]:
    return iter_chunks(None if args.file == "-" else args.file, args.encoding, _LINES_AT_ONCE)
