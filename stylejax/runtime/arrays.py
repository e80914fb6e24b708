"""Trees of arrays on disk, through Orbax."""

from pathlib import Path
from typing import Any

import orbax.checkpoint.experimental.v1 as ocp


def save_arrays(folder: Path, tree: Any) -> None:
    ocp.save(folder.absolute(), tree, overwrite=True)


def load_arrays(folder: Path, like: Any = None) -> Any:
    """Restores a tree with the structure and sharding of `like`, or else as NumPy arrays."""
    return ocp.load(folder.absolute(), like)
