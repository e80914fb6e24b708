"""Score outputs against references, beside the unchanged input."""

import argparse
import json
import os
from dataclasses import asdict
from typing import Any

from stylejax.data.lines import read_aligned

_HEADINGS = {
    "bleu": "BLEU",
    "bleu_io": "BLEU vs input",
    "chrf": "chrF",
    "sari": "SARI",
    "wer": "WER",
    "per": "PER",
}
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
        _print_report([*args.output, "unchanged input"], results)
    elif len(results) == 1:
        print(json.dumps(results[0]))
    else:
        named = zip(args.output, results, strict=True)
        print(json.dumps({"systems": [{"output": name, **result} for name, result in named]}))


def _print_report(names: list[str], results: list[dict[str, Any]]) -> None:
    scores = [["", *_HEADINGS.values()]]
    gains = [["", *(_HEADINGS[metric] for metric in _COMPARED)]]
    for name, result in zip(names, results, strict=True):
        scores.append([name, *(f"{result[metric]:.2f}" for metric in _HEADINGS)])
        if tests := result.get("versus_first"):
            gains.append(
                [name, *("{gain:+.2f} (p={p_value:.3f})".format(**t) for t in tests.values())]
            )
    _print_table(scores)
    if len(gains) > 1:
        print(f"\nDifference from {names[0]}, by paired bootstrap:")
        _print_table(gains)
    print(f"\n{results[0]['signature']}")


def _print_table(rows: list[list[str]]) -> None:
    name_width, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *cells in rows:
        print(name.ljust(name_width), *map(str.rjust, cells, widths), sep="  ")
