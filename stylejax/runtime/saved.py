"""A saved model: `model.json`, and the folder of arrays and vocabularies that it names.

Replacing `model.json` is the one step that turns an old model into a new one, so a killed save
leaves the old one whole.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from etils import epath
from filelock import FileLock

from stylejax.errors import UserError
from stylejax.runtime.devices import cache_folder
from stylejax.runtime.files import (
    checksum,
    copy_files,
    is_bucket,
    read_json,
    remove,
    work_path,
    write_json,
)
from stylejax.runtime.hosts import on_leader

FORMAT = 1
_MANIFEST = "model.json"


def save_model(folder: epath.PathLike, write: Callable[[epath.Path], dict[str, Any]]) -> None:
    """`write` fills a folder with the model's files, and returns the manifest. All hosts run it."""
    folder = epath.Path(folder)

    def clear() -> str:
        in_use = (folder / _MANIFEST).exists() and (folder / _MANIFEST).read_bytes()
        name = "b" if in_use and b'"contents": "a"' in in_use else "a"
        remove(folder / name)
        (folder / name).mkdir(parents=True)
        return name

    def complete() -> None:
        stamp = {"format": FORMAT, "contents": name, "checksum": checksum(folder / name)}
        write_json(folder / _MANIFEST, stamp | manifest)
        remove(folder / ("b" if name == "a" else "a"))

    name = on_leader(clear)
    manifest = write(folder / name)
    on_leader(complete)


def saved_folder(path: epath.PathLike) -> epath.Path | None:
    """A model's folder, given it or its work directory."""
    folder = work_path(path)
    return next((each for each in (folder / "model", folder) if (each / _MANIFEST).exists()), None)


def open_model(path: epath.PathLike) -> tuple[dict[str, Any], Path]:
    """The manifest and a local folder of the files."""
    if not (folder := saved_folder(path)):
        raise UserError(
            f"There is no model in {path}. Give the work directory of a finished `stylejax train`."
        )
    try:
        manifest = read_json(folder / _MANIFEST)
        if manifest["format"] > FORMAT:
            raise UserError(
                f"{path} has format {manifest['format']}, but this stylejax reads up to {FORMAT}. "
                "Upgrade stylejax."
            )
        contents = folder / manifest["contents"]
        if is_bucket(contents):
            contents = _local_copy(contents, checksum(folder / _MANIFEST))
        intact = checksum(contents) == manifest["checksum"]
    except UserError:
        raise
    except (ValueError, KeyError, TypeError):
        intact = False
    if not intact:
        raise UserError(f"The model in {path} is damaged. Copy all of it again, or train again.")
    return manifest, Path(contents)


def _local_copy(contents: epath.Path, name: str) -> Path:
    copy = cache_folder() / "models" / name
    copy.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{copy}.lock"):
        if not copy.exists():
            copy_files(contents, unfinished := copy.with_suffix(".partial"))
            unfinished.rename(copy)
    return copy
