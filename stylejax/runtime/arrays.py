"""Trees of arrays on disk, through Orbax."""

import os
from typing import Any

import jax
import numpy as np
import orbax.checkpoint.experimental.v1 as ocp

from stylejax.runtime.files import is_bucket


def save_arrays(folder: os.PathLike, tree: Any) -> None:
    """All hosts call this for arrays that span them. Other arrays are one host's own business."""
    with _context(tree):
        ocp.save(_address(folder), tree, overwrite=True)


def load_arrays(folder: os.PathLike, like: Any = None) -> Any:
    """Restores a tree with the structure and sharding of `like`, or else as NumPy arrays."""
    with _context(like):
        if like is None:  # left to itself, Orbax would look for the devices that saved the arrays
            saved = ocp.metadata(_address(folder)).metadata
            like = jax.tree.map(lambda array: np.empty(array.shape, array.dtype), saved)
        return ocp.load(_address(folder), like)


def _address(folder: os.PathLike) -> str:
    return str(folder) if is_bucket(folder) else os.path.abspath(folder)  # noqa: PTH100


def _context(tree: Any) -> ocp.Context:
    context = ocp.Context()
    is_local = all(getattr(x, "is_fully_addressable", True) for x in jax.tree.leaves(tree))
    if is_local and jax.distributed.is_initialized():
        host, options = jax.process_index(), context.multiprocessing
        options.primary_host, options.active_processes = host, {host}
        options.barrier_sync_key_prefix = f"host{host}"
    return context
