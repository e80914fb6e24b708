"""A checkpoint in the Hugging Face layout: finding or downloading it, and reading its files."""

import logging
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from stylejax.errors import UserError
from stylejax.runtime.files import checksum, read_json

logger = logging.getLogger(__name__)
Tensors = dict[str, np.ndarray]

SMALL_FILES = ("*.json", "*.spm", "spiece.model", "merges.txt", "vocab.txt")
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")  # the first that there is
_VOCABULARIES = ("tokenizer.json", "vocab.json", "vocab.txt", "spiece.model")
_HUB_ID = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")


def checkpoint_folder(name: str | Path, architectures: Collection[str]) -> Path:
    """A folder as it is, or a hub id's in the cache. Its `model_type` has to be one of those
    given, which is known before any weights are downloaded."""
    folder = Path(name).expanduser()
    # What starts with a folder that exists is a mistyped path, and stays off the network.
    is_id = _HUB_ID.fullmatch(str(name)) and not Path(str(name).partition("/")[0]).exists()
    if is_id:
        folder = _cached(str(name)) or _download(str(name), *SMALL_FILES)
    kind = read_config(folder).get("model_type") if folder.is_dir() else None
    if kind is None:
        raise UserError(
            f"There is no model in {name}. Give the work directory of a finished `stylejax "
            "train`, a Hugging Face model id, or a folder in that format."
        )
    if kind not in architectures:
        raise UserError(
            f"{name} has the architecture {kind!r}, which is not supported here. "
            f"Choose one of {', '.join(architectures)}."
        )
    for pattern in _WEIGHTS:
        if is_id and not weight_files(folder):
            logger.info("Downloading %s of %s.", pattern, name)
            folder = _download(str(name), *SMALL_FILES, pattern)
    if not weight_files(folder):
        raise UserError(f"{name} has neither model.safetensors nor pytorch_model.bin.")
    return folder


def read_config(folder: Path, name: str = "config.json") -> dict[str, Any]:
    """Empty if there is no such file."""
    try:
        return read_json(folder / name) if (folder / name).exists() else {}
    except ValueError as error:
        raise UserError(f"{folder / name} is damaged ({error}). Copy it again.") from None


def weight_files(folder: Path) -> list[Path]:
    return next(filter(None, (sorted(folder.glob(pattern)) for pattern in _WEIGHTS)), [])


def checkpoint_identity(folder: Path) -> str:
    """Of the files that are read, whatever else lies beside them."""
    small = {file for pattern in SMALL_FILES for file in folder.glob(pattern)}
    return "".join(map(checksum, [*sorted(small), *weight_files(folder)]))


def read_tensors(folder: Path) -> Tensors:
    tensors: Tensors = {}
    for file in weight_files(folder):
        try:
            tensors |= _read_pickled(file) if file.suffix == ".bin" else _read_safetensors(file)
        except UserError:
            raise
        except Exception as error:  # both libraries raise a variety of their own
            reason = str(error).partition("\n")[0][:200]
            raise UserError(f"{file} is not a whole file of weights alone: {reason}") from None
    return tensors


def _read_safetensors(file: Path) -> Tensors:
    import ml_dtypes  # noqa: F401  teaches NumPy bfloat16
    from safetensors.numpy import load_file

    return load_file(file)


def _read_pickled(file: Path) -> Tensors:
    try:
        import torch
    except ImportError:
        raise UserError(
            f"{file} can only be read by PyTorch. Install it with `pip install torch`."
        ) from None
    loaded = torch.load(file, map_location="cpu", weights_only=True)
    return {name: tensor.float().numpy() for name, tensor in loaded.items()}


def _cached(repository: str) -> Path | None:
    """A whole download is used as it is, so that results stay the same and work offline."""
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(repository, "config.json")
    except ValueError:  # not a valid id, as the download will say
        return None
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    if not any((folder / name).exists() for name in _VOCABULARIES):
        return None
    shards = [re.search(r"-of-(\d+)", file.name) for file in weight_files(folder)]
    return folder if shards and len(shards) == (int(shards[0][1]) if shards[0] else 1) else None


def _download(repository: str, *patterns: str) -> Path:
    from huggingface_hub import snapshot_download

    try:
        return Path(
            snapshot_download(repository, allow_patterns=list(patterns), ignore_patterns="*/*")
        )
    except Exception as error:  # of the hub, or of the HTTP client under it
        reason = str(error).strip().partition("\n")[0][:200]
        raise UserError(
            f"There is no model in a folder {repository}, and none of that name could be "
            f"downloaded from Hugging Face ({reason}). Check the name and the connection."
        ) from None
