"""Arguments that several commands take."""

import argparse
import json
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any

import stylejax
from stylejax.data.lines import iter_chunks
from stylejax.errors import UserError
from stylejax.rewriting.engine import SearchOptions

_LINES_AT_ONCE = 10_000  # enough to sort into batches of like length


def add_config(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", metavar="NAME[:VARIANT]|FILE.py")
    parser.epilog = "Set any key with --config.KEY=VALUE, as in --config.data.train=pairs.csv."
    parser.set_defaults(overrides=[])


def config_name(args: argparse.Namespace, overrides: dict[str, str]) -> str:
    """By default `small`, whose steps would wreck a large `init`. That takes `pretrained`."""
    from stylejax.rewriting.model import is_pretrained

    init = overrides.get("init")
    return args.config or (f"pretrained:{init}" if init and is_pretrained(init) else "small")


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
    add_hosts(parser)
    add("--precision", default="auto", choices=("auto", "float32", "bfloat16"), help="of products")


def search_options(args: argparse.Namespace) -> dict[str, Any]:
    """Checked at once, before any model is loaded."""
    from stylejax.rewriting.rewriter import check_options

    options = {name: getattr(args, name) for name in vars(SearchOptions()) if name in args}
    check_options(SearchOptions(**options))
    return options


def print_rewritten(args: argparse.Namespace, rewrite: Callable[[list[str]], list[str]]) -> None:
    """Streams the input through `rewrite`. One host reads and prints, and all share the work."""
    from stylejax.runtime.hosts import is_leader, on_leader, shared_out

    chunks = iter_chunks(None if args.file == "-" else args.file, args.encoding, _LINES_AT_ONCE)
    while lines := on_leader(lambda: next(chunks, None)):
        outputs = shared_out(rewrite, lines)
        if is_leader():
            print("\n".join(outputs), flush=True)


def as_json(result: Any) -> str:
    return json.dumps(vars(result), ensure_ascii=False)


def add_hosts(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("on several hosts").add_argument
    add("--coordinator", metavar="HOST:PORT", help="where host 0 listens")
    add("--hosts", type=int, metavar="N", help="how many there are")
    add("--host", type=int, metavar="I", help="which this one is, from 0")


def join_hosts(args: argparse.Namespace) -> None:
    given: list[Any] = [getattr(args, name, None) for name in ("coordinator", "hosts", "host")]
    if None not in given:
        # The libraries that connect hosts greet on standard output, which is for results.
        sys.stdout = os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n")
        os.dup2(2, 1)
        stylejax.join_hosts(*given)
    elif given != [None] * 3:
        raise UserError("Give all of --coordinator, --hosts and --host, or none.")
