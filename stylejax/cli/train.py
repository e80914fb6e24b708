"""Train a model and score it. Run again, it resumes."""

import argparse

import stylejax
from stylejax.cli.options import add_config, add_hosts, config_name, parse_overrides


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    add_hosts(parser)
    parser.add_argument("--workdir", default="runs/default", metavar="DIR", help="(%(default)s)")


def run(args: argparse.Namespace) -> None:
    from stylejax.pipeline.summary import summary
    from stylejax.runtime.hosts import is_leader

    overrides = parse_overrides(args.overrides)
    config = stylejax.load_config(config_name(args, overrides), overrides)
    results = stylejax.train(config, args.workdir)
    if is_leader():
        print(summary(results, args.workdir))
