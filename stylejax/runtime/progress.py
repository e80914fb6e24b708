"""Progress on standard error: a bar on a terminal, and an occasional line in a log file."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import rich.progress as bars
from rich.console import Console

logger = logging.getLogger(__name__)
_SECONDS_BETWEEN_LINES = 30


@contextmanager
def progress_bar(title: str, total: int, done: int, unit: str) -> Iterator[Callable[..., None]]:
    """Yields `report(done, units, note="")`, where `units` were worked through since the last."""
    console = Console(stderr=True)
    live = console.is_terminal or console.is_jupyter
    columns = (title, bars.BarColumn(), bars.MofNCompleteColumn(), "{task.description}")
    began = logged = time.monotonic()
    first, all_units = done, 0

    def report(done: int, units: int, note: str = "") -> None:
        nonlocal logged, all_units
        all_units += units
        now = time.monotonic()
        minutes, seconds = divmod(int((now - began) * (total - done) / max(1, done - first)), 60)
        status = f"{all_units / (now - began):,.0f} {unit}/s, {minutes}:{seconds:02} left"
        status += f", {note}" if note else ""
        bar.update(task, completed=done, description=status)
        if not live and now - logged > _SECONDS_BETWEEN_LINES:
            logger.info("%s %d/%d: %s", title, done, total, status)
            logged = now

    with bars.Progress(*columns, console=console, disable=not live, transient=True) as bar:
        task = bar.add_task("starting", total=total, completed=done)
        yield report
