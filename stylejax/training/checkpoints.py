"""The two newest states of a run, and the parameters that scored best on dev."""

import logging
from dataclasses import asdict
from typing import Any

from etils.epath import Path

from stylejax.models.interface import Params
from stylejax.runtime.arrays import load_arrays, save_arrays
from stylejax.runtime.files import checksum, listing, read_json, remove, write_json
from stylejax.runtime.hosts import on_leader
from stylejax.training.schedule import Progress
from stylejax.training.step import TrainState

logger = logging.getLogger(__name__)


class Checkpoints:
    """`step-N/` counts once `step-N.json` is written, which has the checksums of all it needs.

    All hosts write their parts of the arrays. One keeps the books.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = Path(folder)
        self._checksums: dict[str, str] = {}  # of what the newest checkpoint needs
        self._previous: set[str] = set()
        self._folder.mkdir(parents=True, exist_ok=True)

    def save_best(self, step: int, params: Params) -> None:
        self._write(f"best-{step}", params)

    def load_best(self, step: int, like: Params) -> Params:
        return load_arrays(self._folder / f"best-{step}", like)

    def save(self, state: TrainState, progress: Progress) -> None:
        name = f"step-{progress.step}"
        self._write(name, state)
        needed = [name, *(f"best-{step}" for _, step in progress.best)]
        self._checksums = {part: self._checksums[part] for part in needed}
        on_leader(lambda: self._complete(name, asdict(progress)))
        self._previous = set(needed)

    def restore(self, like: TrainState) -> tuple[TrainState, Progress] | None:
        if not (marker := on_leader(self._newest_marker)):
            return None
        self._checksums, self._previous = marker["checksums"], set(marker["checksums"])
        progress = Progress(**marker["progress"])
        return load_arrays(self._folder / f"step-{progress.step}", like), progress

    def _complete(self, name: str, progress: dict[str, Any]) -> None:
        marker = {"progress": progress, "checksums": self._checksums}
        write_json(self._folder / f"{name}.json", marker)
        for path in listing(self._folder):
            if path.name.removesuffix(".json") not in {*self._checksums, *self._previous}:
                remove(path)

    def _newest_marker(self) -> dict[str, Any] | None:
        markers = [path for path in listing(self._folder) if path.match("step-*.json")]
        for path in sorted(markers, key=lambda path: -int(path.stem.removeprefix("step-"))):
            try:
                marker = read_json(path)
                parts = marker["checksums"].items()
                if all(checksum(self._folder / part) == saved for part, saved in parts):
                    return marker
            except (OSError, ValueError, KeyError):
                pass
            logger.warning("The checkpoint %s is damaged, so it is passed over.", path.stem)
        return None

    def _write(self, name: str, tree: Params) -> None:
        save_arrays(self._folder / name, tree)
        self._checksums[name] = on_leader(lambda: checksum(self._folder / name))
