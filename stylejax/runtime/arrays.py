"""Trees of arrays on disk, through Orbax. With several hosts, all have to make each call."""

import os
from typing import Any

import jax
import numpy as np
import orbax.checkpoint.experimental.v1 as ocp
from etils import epath

from stylejax.runtime.files import is_bucket
from stylejax.runtime.hosts import on_leader
from stylejax.runtime.mesh import fetched


def save_arrays(folder: os.PathLike, tree: Any) -> None:
    if jax.distributed.is_initialized():  # Orbax takes arrays that span the hosts, and NumPy's
        tree = jax.tree.map(lambda x: fetched(x) if _is_own(x) else x, tree)
    ocp.save(_address(folder), tree, overwrite=True)
    marker = epath.Path(folder, "commit_success.txt")  # it would tell others the user's paths
    on_leader(lambda: marker.exists() and marker.write_text(""))


def load_arrays(folder: os.PathLike, like: Any = None) -> Any:
    """Restores a tree with the structure and sharding of `like`, or else as NumPy arrays."""
    if like is None:  # left to itself, Orbax would look for the devices that saved the arrays
        saved = ocp.metadata(_address(folder)).metadata
        like = jax.tree.map(lambda array: np.empty(array.shape, array.dtype), saved)
    return ocp.load(_address(folder), like)


def _is_own(array: Any) -> bool:
    return isinstance(array, jax.Array) and array.is_fully_addressable


def _address(folder: os.PathLike) -> str:
    return str(folder) if is_bucket(folder) else os.path.abspath(folder)  # noqa: PTH100
