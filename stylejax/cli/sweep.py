"""Run a grid of configs that share their common stages, and print its table."""

import argparse

import stylejax
from stylejax.cli.options import add_config, config_name, parse_overrides
from stylejax.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    add = parser.add_argument
    add("--workdir", required=True, metavar="DIR")
    add("--stages", metavar="DIR", help="a cache to share with other sweeps (default: DIR/stages)")
    add("--seeds", default="", metavar="1,2,3", help="repeat every cell with these seeds")
    add("--vary", action="append", default=[], metavar="KEY=A,B", help="a row for each value")
    add("--list", action="store_true", help="print the jobs and their indices, and run nothing")
    add("--index", type=int, metavar="N", help="run one job, as in a job array")


def run(args: argparse.Namespace) -> None:
    axes = {key: values.split(",") for key, _, values in (a.partition("=") for a in args.vary)}
    try:
        seeds = [int(seed) for seed in args.seeds.split(",") if seed]
    except ValueError:
        raise UserError(f"--seeds is {args.seeds!r}. Give whole numbers, as in 1,2,3.") from None
    overrides = parse_overrides(args.overrides)
    name = config_name(args, overrides)
    sweep = stylejax.Sweep(name, args.workdir, overrides, seeds, axes, args.stages)
    if args.list:
        for index, job in enumerate(sweep.jobs):
            print(index, job.workdir.name, "finished" if job.is_finished() else "to do", sep="\t")
    elif table := sweep.run(args.index):
        print(table, end="")
