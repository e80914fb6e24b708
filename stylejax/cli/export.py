"""Export a model for use without stylejax."""

import argparse
from pathlib import Path

from stylejax.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", required=True, metavar="M")
    parser.add_argument("--format", required=True, choices=["openfst"])
    parser.add_argument("--out", required=True, type=Path, metavar="DIR")


def run(args: argparse.Namespace) -> None:
    from stylejax.rewriting.model import Model
    from stylejax.sfst.openfst import export_openfst

    transducer = Model.load(args.model).transducer
    if transducer is None:
        raise UserError(f"{args.model} is not a transducer. Train one with --config=sfst.")
    export_openfst(transducer, args.out.expanduser())
    print(args.out)
