"""Export a model for use without stylejax."""

import argparse

import stylejax


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", required=True, metavar="M")
    parser.add_argument("--format", required=True, choices=["savedmodel", "huggingface", "openfst"])
    parser.add_argument("--out", required=True, metavar="DIR", help="a new or empty folder")
    parser.add_argument("--to", metavar="STYLE", help="the style that a SavedModel writes")


def run(args: argparse.Namespace) -> None:
    stylejax.export(args.model, args.format, args.out, args.to)
    print(args.out)
