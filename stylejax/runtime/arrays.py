"""Trees of arrays on disk, through Orbax."""

from pathlib import Path
from typing import Any

import jax
import numpy as np
import orbax.checkpoint.experimental.v1 as ocp


def save_arrays(folder: Path, tree: Any) -> None:
    ocp.save(folder.absolute(), tree, overwrite=True)


def load_arrays(folder: Path, like: Any = None) -> Any:
    """Restores a tree with the structure and sharding of `like`, or else as NumPy arrays."""
    if like is None:  # left to itself, Orbax would look for the devices that saved the arrays
        saved = ocp.metadata(folder.absolute()).metadata
        like = jax.tree.map(lambda array: np.empty(array.shape, array.dtype), saved)
    return ocp.load(folder.absolute(), like)
