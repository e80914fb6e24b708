"""Files in a folder or a bucket: writing so that a killed process leaves nothing half done, and
noticing damage."""

import hashlib
import json
import os
import pathlib
import shutil
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

from etils import epath

from stylejax.errors import UserError

os.environ.setdefault("EPATH_USE_TF", "0")  # or it would import TensorFlow to reach a bucket
_BUCKET_PACKAGES = {"gs": "gcsfs"}


def is_bucket(path: str | os.PathLike) -> bool:
    return "://" in str(path)


def work_path(path: str | os.PathLike) -> epath.Path:
    """A path that works alike on a disk and in a bucket. Its `glob` misreads brackets."""
    scheme = str(path).partition("://")[0]
    if is_bucket(path) and scheme not in _BUCKET_PACKAGES:
        raise UserError(f"{path} is a URL. Give a folder, or one in a Google Cloud Storage bucket.")
    if is_bucket(path) and not find_spec(_BUCKET_PACKAGES[scheme]):
        raise UserError('To use a bucket, run pip install ".[bucket]" in the stylejax checkout.')
    return epath.Path(path).expanduser()


def write_text(path: epath.PathLike, text: str) -> None:
    """The file appears whole, or stays as it was."""
    if is_bucket(path):  # where an upload is all or nothing, and there is no renaming
        epath.Path(path).write_bytes(text.encode())
        return
    partial = pathlib.Path(f"{path}.partial")
    with partial.open("w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def write_json(path: epath.PathLike, value: Any) -> None:
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False) + "\n")


def read_json(path: epath.PathLike) -> Any:
    return json.loads(epath.Path(path).read_bytes())


def listing(folder: epath.Path) -> list[epath.Path]:
    """A bucket has no empty folders."""
    return sorted(folder.iterdir()) if folder.is_dir() else []


def remove(path: epath.Path) -> None:
    path.rmtree() if path.is_dir() else path.unlink(missing_ok=True)


def copy_files(source: epath.PathLike, target: epath.PathLike) -> None:
    source = epath.Path(source)
    for file in _files(source):
        copy = epath.Path(target, *file.parts[len(source.parts) :])
        copy.parent.mkdir(parents=True, exist_ok=True)
        with file.open("rb") as old, copy.open("wb") as new:
            shutil.copyfileobj(old, new)


def checksum(path: epath.PathLike) -> str:
    """Of a file, or of all in a folder but the hidden ones, which file managers scatter."""
    digest, path = hashlib.sha256(), epath.Path(path)
    for file in _files(path):
        if file == path or not file.name.startswith("."):
            with file.open("rb") as stream:
                digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()[:16]


def _files(path: epath.Path) -> Iterator[epath.Path]:
    if path.is_dir():
        for child in listing(path):
            yield from _files(child)
    elif path.exists():
        yield path
