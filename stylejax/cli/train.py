"""Train a model and score it. Run again, it resumes."""

import argparse

import stylejax
from stylejax.cli.options import add_config, parse_overrides


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument("--workdir", default="runs/default", metavar="DIR", help="(%(default)s)")


def run(args: argparse.Namespace) -> None:
    from stylejax.pipeline.summary import summary

    config = stylejax.load_config(args.config, parse_overrides(args.overrides))
    print(summary(stylejax.train(config, args.workdir), args.workdir))
