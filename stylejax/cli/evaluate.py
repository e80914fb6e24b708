"""Score outputs against references, beside the unchanged input."""

import argparse
import json
import os
from dataclasses import asdict
from typing import Any

from stylejax.data.lines import read_aligned
from stylejax.evaluation.table import HEADINGS, aligned, score_rows

_COMPARED = ("bleu", "chrf", "sari", "wer")
_MOST_PROCESSES = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--source", required=True, metavar="FILE", help="the input, a line each")
    for flag, text in (
        ("--output", "a system's output; further ones are tested against the first"),
        ("--reference", "correct rewrites; repeat it for several references"),
    ):
        parser.add_argument(
            flag, required=True, action="extend", nargs="+", metavar="FILE", help=text
        )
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
    from stylejax.evaluation.metrics import Evaluator
    from stylejax.evaluation.significance import compare

    sources, *files = read_aligned([args.source, *args.output, *args.reference], args.encoding)
    systems, references = files[: len(args.output)], files[len(args.output) :]
    evaluator = Evaluator(sources, references, args.lowercase, args.tokenize)
    processes = min(os.cpu_count() or 1, _MOST_PROCESSES)
    counts = evaluator.count(systems if args.json else [*systems, sources], processes=processes)
    results = [evaluator.scores(system) for system in counts]
    for i in range(1, len(systems)):
        results[i]["versus_first"] = {
            name: asdict(compare(evaluator.metric(name), counts[0][name], counts[i][name]))
            for name in _COMPARED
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
    cell = "{gain:+.2f} (p={p_value:.3f})".format_map
    gains = [
        [name, *map(cell, scores["versus_first"].values())]
        for name, scores in systems
        if "versus_first" in scores
    ]
    if gains:
        print(f"\nDifference from {first_name}, by paired bootstrap:")
        print(aligned([["", *(HEADINGS[metric] for metric in _COMPARED)], *gains]))
    print(f"\n{first['signature']}")
