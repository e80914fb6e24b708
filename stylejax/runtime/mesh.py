"""The device mesh, and how batches and parameters lie on it."""

import math
import re
from typing import Any

import jax
from jax.sharding import AxisType, Mesh, NamedSharding, PartitionSpec

from stylejax.errors import UserError

BATCH_AXES = ("data", "fsdp")

# The first pattern found in an array's path names the mesh axis for each of its dimensions.
# Optimiser state has its parameter's path, so it lies the same way. The rest is replicated.
SHARDING_RULES = (
    (r"(query|key|value|expand|gate)/kernel", ("fsdp", "tensor")),
    (r"(output|contract)/kernel", ("tensor", "fsdp")),
    (r"(embedding|head)/table", ("tensor", "fsdp")),
)


def make_mesh(data: int = -1, fsdp: int = 1, tensor: int = 1) -> Mesh:
    """A size of -1 takes the remaining devices."""
    sizes, available = [data, fsdp, tensor], jax.device_count()
    if -1 in sizes:
        sizes[sizes.index(-1)] = available // max(1, math.prod(n for n in sizes if n != -1))
    if min(sizes) < 1 or math.prod(sizes) > available:
        raise UserError(
            f"A mesh of data={data}, fsdp={fsdp}, tensor={tensor} does not fit {available} "
            "device(s). Give sizes whose product is at most that, and -1 for at most one."
        )
    devices = jax.devices()[: math.prod(sizes)]
    return jax.make_mesh(sizes, (*BATCH_AXES, "tensor"), (AxisType.Auto,) * 3, devices=devices)


def batch_sharding(mesh: Mesh) -> NamedSharding:
    return NamedSharding(mesh, PartitionSpec(BATCH_AXES))


def batch_devices(mesh: Mesh) -> int:
    """The number that a batch's rows must be a multiple of."""
    return math.prod(mesh.shape[axis] for axis in BATCH_AXES)


def parameter_name(path: tuple) -> str:
    return jax.tree_util.keystr(path, simple=True, separator="/")


def state_shardings(tree: Any, mesh: Mesh) -> Any:
    def sharding(path: tuple, array: Any) -> NamedSharding:
        name = parameter_name(path)
        axes = next((axes for rule, axes in SHARDING_RULES if re.search(rule, name)), ())
        dimensions = zip(array.shape, axes, strict=False)
        divisible = (None if size % mesh.shape[axis] else axis for size, axis in dimensions)
        return NamedSharding(mesh, PartitionSpec(*divisible))

    return jax.tree_util.tree_map_with_path(sharding, tree)


def placed(tree: Any, mesh: Mesh) -> Any:
    return jax.device_put(tree, state_shardings(tree, mesh))


def bytes_per_device(tree: Any) -> int:
    return sum(array.addressable_shards[0].data.nbytes for array in jax.tree.leaves(tree))
