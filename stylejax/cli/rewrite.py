"""Rewrite lines, or a column of a table."""

import argparse
from functools import cache
from typing import TYPE_CHECKING, Any

import stylejax
from stylejax.cli.options import add_input_and_search, as_json, print_rewritten, search_options
from stylejax.errors import UserError

if TYPE_CHECKING:
    from stylejax.rewriting.rewriter import Rewriter


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", action="append", required=True, metavar="M", help="several form an ensemble")
    add("--to", metavar="STYLE", help="the style to write, for a model of several")
    add("--length", type=float, metavar="X", help="output over input, for a model with control")
    add("--change", type=float, metavar="X", help="the share of characters to edit, likewise")
    add("--prefix", default="", metavar="TEXT", help="a hub model's task or language code")
    add("--nbest", type=int, default=1, metavar="N", help="print the N best rewrites of each line")
    add("--strength", type=float, default=1.0, help="0 changes nothing, 1 is as tuned, 2 is bolder")
    add("--rerank", action="append", metavar="M[:WEIGHT]", help="choose with this evaluator's help")
    add("--candidates", type=int, metavar="N", help="how many rewrites to rerank (default: 5)")
    add("--json", action="store_true", help="print source, output, score and flags")
    add("--column", metavar="NAME", help="FILE is a table: rewrite this column")
    add("--out", metavar="TABLE", help="where the copy of the table goes")
    add_input_and_search(parser)


def run(args: argparse.Namespace) -> None:
    from stylejax.data.tables import is_table

    options = search_options(args)
    if args.column or args.out or (args.file and is_table(args.file)):
        _rewrite_table(args, options)
        return
    rewriter = _load(args)

    def rewrite_lines(lines: list[str]) -> list[str]:
        printed = []
        for ranked in rewriter.candidates(lines, **options):
            # Always N lines, so that a reader can tell which input each belongs to.
            for rewrite in ranked + ranked[-1:] * (args.nbest - len(ranked)):
                printed.append(as_json(rewrite) if args.json else rewrite.output)
        return printed

    print_rewritten(args, rewrite_lines)


def _load(args: argparse.Namespace) -> "Rewriter":
    names = ("to", "length", "change", "prefix", "precision")
    if args.candidates is not None and not args.rerank:
        raise UserError("--candidates is for reranking. Add --rerank=EVALUATOR, or use --nbest.")
    rewriter = stylejax.load(*args.model, **{name: getattr(args, name) for name in names})
    if not args.rerank:
        return rewriter
    pool = {} if args.candidates is None else {"candidates": args.candidates}
    weights = dict(map(_weighted, args.rerank))
    return stylejax.reranked(rewriter, weights, precision=args.precision, **pool)


def _weighted(option: str) -> tuple[str, float]:
    path, _, weight = option.rpartition(":")
    try:
        return (path, float(weight)) if path else (option, 1.0)
    except ValueError:  # the colon is part of the path
        return option, 1.0


def _rewrite_table(args: argparse.Namespace, options: dict[str, Any]) -> None:
    from stylejax.data.tables import rewrite_column
    from stylejax.runtime.hosts import on_leader

    if not (args.file and args.column and args.out) or args.json or args.nbest > 1:
        raise UserError(
            "To rewrite a table, give --column=NAME --out=NEW_TABLE TABLE, without --json or "
            "--nbest. To rewrite its lines as they are, send it to standard input."
        )

    # A fault in the table is reported before the wait for the model, unless hosts load together.
    rewriter = cache(lambda: _load(args))
    if args.hosts:
        rewriter()

    def rewrite(cells: list[str]) -> list[tuple[str, list[str]]]:
        ranked = rewriter().candidates(cells, **options)
        return [(best.output, best.flags) for best, *_ in ranked]

    on_leader(lambda: rewrite_column(args.file, args.column, args.out, rewrite, args.encoding))
