"""A saved model: `model.json`, and the folder of arrays and vocabularies that it names.

Replacing `model.json` is the one step that turns an old model into a new one, so a killed save
leaves the old one whole.
"""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stylejax.errors import UserError
from stylejax.runtime.files import checksum, read_json, write_json

FORMAT = 1
_MANIFEST = "model.json"


def save_model(folder: Path, write: Callable[[Path], dict[str, Any]]) -> None:
    """`write` fills a folder with the model's files, and returns the manifest."""
    contents = folder / "a"
    if (folder / _MANIFEST).exists() and b'"contents": "a"' in (folder / _MANIFEST).read_bytes():
        contents = folder / "b"
    shutil.rmtree(contents, ignore_errors=True)
    contents.mkdir(parents=True)
    manifest = write(contents)
    stamp = {"format": FORMAT, "contents": contents.name, "checksum": checksum(contents)}
    write_json(folder / _MANIFEST, stamp | manifest)
    shutil.rmtree(folder / ("b" if contents.name == "a" else "a"), ignore_errors=True)


def saved_folder(path: str | Path) -> Path | None:
    """A model's folder, given it or its work directory."""
    folder = Path(path).expanduser()
    return next((each for each in (folder / "model", folder) if (each / _MANIFEST).exists()), None)


def open_model(path: str | Path) -> tuple[dict[str, Any], Path]:
    """The manifest and the folder of files."""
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
        intact = checksum(contents) == manifest["checksum"]
    except UserError:
        raise
    except (ValueError, KeyError, TypeError):
        intact = False
    if not intact:
        raise UserError(f"The model in {path} is damaged. Copy all of it again, or train again.")
    return manifest, contents
