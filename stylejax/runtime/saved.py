"""A saved model: `model.json`, and the folder of arrays and vocabularies that it names.

Replacing `model.json` is the one step that turns an old model into a new one, so a killed save
leaves the old one whole.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from etils import epath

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

FORMAT = 1
_MANIFEST = "model.json"


def save_model(folder: epath.PathLike, write: Callable[[Path], dict[str, Any]]) -> None:
    """`write` fills a local folder with the model's files, and returns the manifest."""
    folder = epath.Path(folder)
    new, old = folder / "a", folder / "b"
    if (folder / _MANIFEST).exists() and b'"contents": "a"' in (folder / _MANIFEST).read_bytes():
        new, old = old, new
    remove(new)
    with tempfile.TemporaryDirectory() as scratch:
        local = Path(scratch if is_bucket(folder) else new)
        local.mkdir(parents=True, exist_ok=True)
        manifest = write(local)
        stamp = {"format": FORMAT, "contents": new.name, "checksum": checksum(local)}
        copy_files(scratch, new)
    write_json(folder / _MANIFEST, stamp | manifest)
    remove(old)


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
            copy = cache_folder() / f"model-{checksum(folder / _MANIFEST)}"
            copy_files(contents, copy)
            contents = copy
        intact = checksum(contents) == manifest["checksum"]
    except UserError:
        raise
    except (ValueError, KeyError, TypeError):
        intact = False
    if not intact:
        raise UserError(f"The model in {path} is damaged. Copy all of it again, or train again.")
    return manifest, Path(contents)
