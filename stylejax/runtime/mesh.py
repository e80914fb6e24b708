"""The device mesh, and how batches and parameters lie on it."""

import math
import re
from typing import Any

import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import AxisType, Mesh, NamedSharding, PartitionSpec

from stylejax.errors import UserError

BATCH_AXES = ("data", "fsdp")

# The first pattern found in an array's path names the mesh axis for each of its dimensions.
# Optimiser state has its parameter's path, so it lies the same way. The rest is replicated.
SHARDING_RULES = (
    (r"attention/(query|key|value)/kernel|(expand|gate)/kernel", ("fsdp", "tensor")),
    (r"kernel|(embedding|head)/table", ("tensor", "fsdp")),
)


def make_mesh(data: int = -1, fsdp: int = 1, tensor: int = 1, local: bool = False) -> Mesh:
    """Of all hosts' devices, or of this host's. A size of -1 takes the remaining ones."""
    sizes, devices = [data, fsdp, tensor], jax.local_devices() if local else jax.devices()
    if -1 in sizes:
        sizes[sizes.index(-1)] = len(devices) // max(1, math.prod(n for n in sizes if n != -1))
    least = 1 if local or jax.process_count() == 1 else len(devices)  # no host may be left out
    if min(sizes) < 1 or not least <= math.prod(sizes) <= len(devices):
        raise UserError(
            f"A mesh of data={data}, fsdp={fsdp}, tensor={tensor} does not fit {len(devices)} "
            "device(s). Give sizes whose product is that, and -1 for at most one."
        )
    names, devices = (*BATCH_AXES, "tensor"), devices[: math.prod(sizes)]
    return jax.make_mesh(sizes, names, (AxisType.Auto,) * 3, devices=devices)


def batch_sharding(mesh: Mesh) -> NamedSharding:
    return NamedSharding(mesh, PartitionSpec(BATCH_AXES))


def batch_devices(mesh: Mesh) -> int:
    """The number that a batch's rows must be a multiple of."""
    return math.prod(mesh.shape[axis] for axis in BATCH_AXES)


def placed_batch(batch: Any, mesh: Mesh, parts: int = 1) -> Any:
    """Each host moves its own rows to its devices. Rows of zeros fill the batch up until it
    divides among the devices, `parts` times over, so no result depends on their number."""

    def place(rows: np.ndarray) -> jax.Array:
        if missing := -len(rows) % (batch_devices(mesh) * parts):
            rows = np.concatenate([rows, np.zeros((missing, *rows.shape[1:]), rows.dtype)])
        return jax.make_array_from_callback(rows.shape, batch_sharding(mesh), rows.__getitem__)

    return jax.tree.map(place, batch)


def parameter_name(path: tuple) -> str:
    return jax.tree_util.keystr(path, simple=True, separator="/")


def state_shardings(tree: Any, mesh: Mesh, axes: tuple[str, ...] = ("fsdp", "tensor")) -> Any:
    def sharding(path: tuple, array: Any) -> NamedSharding:
        name = parameter_name(path)
        rule = next((rule for pattern, rule in SHARDING_RULES if re.search(pattern, name)), ())
        dimensions = zip(array.shape, rule, strict=False)
        used = (
            axis if axis in axes and not n % mesh.shape[axis] else None for n, axis in dimensions
        )
        return NamedSharding(mesh, PartitionSpec(*used))

    return jax.tree_util.tree_map_with_path(sharding, tree)


def in_use(params: Any, mesh: Mesh) -> Any:
    """Within `jit`: has the compiler gather weights over `fsdp`, rather than move activations."""
    return jax.lax.with_sharding_constraint(params, state_shardings(params, mesh, ("tensor",)))


def placed(tree: Any, mesh: Mesh) -> Any:
    """Of arrays that each host has whole."""
    if mesh.is_multi_process:
        tree = jax.device_get(tree)
    return jax.device_put(tree, state_shardings(tree, mesh))


def fetched(tree: Any) -> Any:
    """NumPy arrays, whole on every host."""

    def fetch(array: Any) -> np.ndarray:
        if getattr(array, "is_fully_addressable", True):
            return np.asarray(array)
        return multihost_utils.process_allgather(array, tiled=True)

    return jax.tree.map(fetch, tree)


def bytes_per_device(tree: Any) -> int:
    return sum(array.addressable_shards[0].data.nbytes for array in jax.tree.leaves(tree))
