"""Translate lines to a pivot language and back."""

import argparse

import stylejax
from stylejax.cli.options import add_input_and_search, as_json, print_rewritten, search_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--forward", required=True, metavar="M", help="translates to the pivot")
    parser.add_argument("--backward", required=True, metavar="M", help="translates back")
    for way in ("forward", "backward"):
        parser.add_argument(f"--{way}-prefix", default="", metavar="TEXT", help="for T5: the task")
    parser.add_argument("--json", action="store_true", help="print source, pivot, output and flags")
    add_input_and_search(parser)


def run(args: argparse.Namespace) -> None:
    from stylejax.rewriting.roundtrip import flagged_roundtrip

    options = search_options(args)
    forward = stylejax.load(args.forward, prefix=args.forward_prefix, precision=args.precision)
    backward = stylejax.load(args.backward, prefix=args.backward_prefix, precision=args.precision)

    def there_and_back(lines: list[str]) -> list[str]:
        if args.json:
            return list(map(as_json, flagged_roundtrip(forward, backward, lines, **options)))
        return stylejax.roundtrip(forward, backward, lines, **options)

    print_rewritten(args, there_and_back)
