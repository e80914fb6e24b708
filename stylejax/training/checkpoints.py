"""The two newest states of a run, and the parameters that scored best on dev."""

import logging
import shutil
from dataclasses import asdict
from pathlib import Path

from stylejax.models.interface import Params
from stylejax.runtime.arrays import load_arrays, save_arrays
from stylejax.runtime.files import checksum, read_json, write_json
from stylejax.training.schedule import Progress
from stylejax.training.step import TrainState

logger = logging.getLogger(__name__)


class Checkpoints:
    """`step-N/` counts once `step-N.json` is written, which has the checksums of all it needs."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._checksums: dict[str, str] = {}  # of what the newest checkpoint needs
        self._previous: set[str] = set()
        folder.mkdir(parents=True, exist_ok=True)

    def save_best(self, step: int, params: Params) -> None:
        self._write(f"best-{step}", params)

    def load_best(self, step: int, like: Params) -> Params:
        return load_arrays(self._folder / f"best-{step}", like)

    def save(self, state: TrainState, progress: Progress) -> None:
        name = f"step-{progress.step}"
        self._write(name, state)
        needed = [name, *(f"best-{step}" for _, step in progress.best)]
        self._checksums = {part: self._checksums[part] for part in needed}
        marker = {"progress": asdict(progress), "checksums": self._checksums}
        write_json(self._folder / f"{name}.json", marker)
        for path in self._folder.iterdir():
            if path.name.removesuffix(".json") not in {*needed, *self._previous}:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        self._previous = set(needed)

    def restore(self, like: TrainState) -> tuple[TrainState, Progress] | None:
        markers = self._folder.glob("step-*.json")
        for path in sorted(markers, key=lambda path: -int(path.stem.removeprefix("step-"))):
            try:
                marker = read_json(path)
                parts = marker["checksums"].items()
                intact = all(checksum(self._folder / part) == saved for part, saved in parts)
            except (OSError, ValueError, KeyError):
                intact = False
            if intact:
                self._checksums, self._previous = marker["checksums"], set(marker["checksums"])
                return load_arrays(self._folder / path.stem, like), Progress(**marker["progress"])
            logger.warning("The checkpoint %s is damaged, so it is passed over.", path.stem)
        return None

    def _write(self, name: str, tree: Params) -> None:
        save_arrays(self._folder / name, tree)
        self._checksums[name] = checksum(self._folder / name)
