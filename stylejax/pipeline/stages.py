"""Stages cached by content: each has a folder named after all that its output depends on."""

import hashlib
import json
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import filelock
from etils.epath import Path

from stylejax import __version__
from stylejax.errors import UserError
from stylejax.runtime.files import is_bucket, read_json, write_json
from stylejax.runtime.hosts import gathered, on_leader

logger = logging.getLogger(__name__)
_LONG_STAGES = ("pretrain", "finetune", "sfst", "roundtrip", "backtranslate")


def digest(*inputs: Any) -> str:
    """Of JSON-like values, config sections, dataclasses and other stages."""

    def plain(value: Any) -> Any:
        if isinstance(value, Stage):
            return value.folder.name
        return value.to_dict() if hasattr(value, "to_dict") else vars(value)

    text = json.dumps([__version__, *inputs], sort_keys=True, default=plain)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


class Stage:
    """Runs `build(folder)` unless it has finished before, and keeps the JSON that it returns.

    `build` may find what an interrupted call left in the folder, and go on from there. One host
    runs it, unless it is `together`: then all do, and it has to see to it that just one writes.
    """

    def __init__(
        self,
        root: Path,
        name: str,
        inputs: Any,
        build: Callable[[Path], Any],
        together: bool = False,
    ) -> None:
        self.name, self.folder = name, root / f"{name}-{digest(inputs)}"
        marker = self.folder / "done.json"
        if len(set(gathered(self.folder.name))) > 1:
            raise UserError(
                f"The hosts differ in what {name} is made from. Give all the same files."
            )
        with exclusive(self.folder, wait=True):
            if not on_leader(marker.exists):
                result = build(self.folder) if together else on_leader(lambda: build(self.folder))
                on_leader(lambda: write_json(marker, result))
            elif name in _LONG_STAGES:
                logger.info("Reusing %s.", self.folder.name)
        self.result = on_leader(lambda: read_json(marker))


@contextmanager
def exclusive(folder: Path, wait: bool = False) -> Iterator[None]:
    """The operating system holds the lock, so it ends with the process however that ends.

    A bucket has no locks.
    """
    lock = filelock.FileLock(folder / ".lock")

    def acquire() -> None:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            if not wait:
                raise UserError(
                    f"Another run is using {folder}. Wait for it, or choose another --workdir."
                ) from None
            logger.info("Waiting for the run that is making %s.", folder.name)
            lock.acquire()

    if not is_bucket(folder):
        on_leader(acquire)
    try:
        yield
    except Exception as error:  # Orbax and TensorStore wrap a full disk in errors of their own
        if "No space left on device" not in str(error):
            raise
        raise UserError(
            f"The disk that holds {folder} is full. Free some space and run again to resume."
        ) from error
    finally:
        lock.release()
