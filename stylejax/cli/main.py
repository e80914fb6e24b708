"""The `stylejax` command."""

import argparse
import io
import os
import sys
from collections.abc import Sequence

from stylejax import __version__
from stylejax.cli import data, evaluate, export, rewrite, roundtrip, speech, sweep, train
from stylejax.cli.options import join_hosts
from stylejax.errors import UserError
from stylejax.runtime.logs import show_logs

_COMMANDS = (train, rewrite, roundtrip, speech, evaluate, sweep, export, data)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        "stylejax", description="Text style transfer with little data."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in _COMMANDS:
        name, summary = command.__name__.rpartition(".")[2], command.__doc__
        subparser = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        subparser.set_defaults(run=command.run)
        command.add_arguments(subparser)
    args, unknown = parser.parse_known_args(arguments)
    if "overrides" in args:
        args.overrides = unknown
    elif unknown:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    show_logs()
    try:
        join_hosts(args)
        args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader has had enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except (UserError, OSError) as error:
        sys.exit(f"stylejax: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
