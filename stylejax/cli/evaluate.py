"""Score outputs against references, beside the unchanged input."""

import argparse
import json
import os
from dataclasses import asdict
from functools import partial
from typing import Any

from stylejax.data.lines import read_aligned
from stylejax.evaluation.table import HEADINGS, LEARNED_HEADINGS, aligned, decimals, score_rows

_COMPARED = ("bleu", "chrf", "sari", "wer", *LEARNED_HEADINGS)
_MOST_PROCESSES = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--source", required=True, metavar="FILE", help="the input, a line each")
    add_files = partial(parser.add_argument, action="extend", nargs="+", metavar="FILE")
    add_files(
        "--output",
        required=True,
        help="a system's output; further ones are tested against the first",
    )
    add_files("--reference", default=[], help="correct rewrites; repeat it for several references")
    for criterion in LEARNED_HEADINGS:
        text = f"an evaluator from `train --config=evaluator:{criterion}`; needs no reference"
        parser.add_argument(f"--{criterion}", metavar="M", help=text)
    parser.add_argument("--lowercase", action="store_true", help="ignore case")
    parser.add_argument(
        "--tokenize",
        metavar="NAME",
        help="a sacrebleu tokeniser, such as none (default: 13a; char for scripts without spaces)",
    )
    parser.add_argument("--encoding", default="utf-8", metavar="NAME", help="of all the files")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> None:
    # Imported here so that other commands do not wait for sacrebleu.
    from stylejax.evaluation.learned import load_judges
    from stylejax.evaluation.metrics import Evaluator
    from stylejax.evaluation.significance import compare

    sources, *files = read_aligned([args.source, *args.output, *args.reference], args.encoding)
    systems, references = files[: len(args.output)], files[len(args.output) :]
    judges = load_judges({criterion: getattr(args, criterion) for criterion in LEARNED_HEADINGS})
    evaluator = Evaluator(sources, references or None, args.lowercase, args.tokenize, judges)
    processes = min(os.cpu_count() or 1, _MOST_PROCESSES)
    counts = evaluator.count(systems if args.json else [*systems, sources], processes=processes)
    results = [evaluator.scores(system) for system in counts]
    for i in range(1, len(systems)):
        results[i]["versus_first"] = {
            name: asdict(compare(evaluator.metric(name), counts[0][name], counts[i][name]))
            for name in _COMPARED
            if name in evaluator.names
        }

    if not args.json:
        _print_report(list(zip([*args.output, "unchanged input"], results, strict=True)))
    elif len(results) == 1:
        print(json.dumps(results[0]))
    else:
        named = zip(args.output, results, strict=True)
        print(json.dumps({"systems": [{"output": name, **result} for name, result in named]}))


def _print_report(systems: list[tuple[str, dict[str, Any]]]) -> None:
    first_name, first = systems[0]
    print(aligned(score_rows(systems)))
    cell = "{gain:+.{0}f} (p={p_value:.3f})".format
    compared = [metric for metric in _COMPARED if metric in first]
    gains = [
        [name, *(cell(decimals(m), **scores["versus_first"][m]) for m in compared)]
        for name, scores in systems
        if "versus_first" in scores
    ]
    if gains:
        print(f"\nDifference from {first_name}, by paired bootstrap:")
        print(aligned([["", *(HEADINGS[metric] for metric in compared)], *gains]))
    print(f"\n{first['signature']}")
