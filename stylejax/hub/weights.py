"""Parameters to and from a checkpoint's tensors, by a table of names."""

import re
from collections.abc import Mapping

import jax
import numpy as np

from stylejax.errors import UserError
from stylejax.hub.files import Tensors
from stylejax.models.interface import Params

# Substitutions that, in order, turn a path such as `encoder_0.expand.kernel` into a tensor's name.
Names = Mapping[str, str]

_LEAVES = {r"\.(kernel|scale|table)$": ".weight"}
_OLD_SPELLINGS = {r"\.gamma$": ".weight", r"\.beta$": ".bias"}


def renamed(name: str, names: Names) -> str:
    for pattern, replacement in names.items():
        name = re.sub(pattern, replacement, name)
    return name


def without_prefix(tensors: Tensors, prefix: str) -> Tensors:
    """A checkpoint that was saved with a head has its body under a prefix such as `model.`."""
    return {renamed(name.removeprefix(prefix), _OLD_SPELLINGS): x for name, x in tensors.items()}


def from_tensors(shapes: Params, tensors: Tensors, names: Names) -> Params:
    """Fills a tree from `jax.eval_shape` with float32 arrays, and leaves any array in it alone."""

    def read(path: tuple, shape: jax.ShapeDtypeStruct) -> np.ndarray:
        if not isinstance(shape, jax.ShapeDtypeStruct):
            return shape
        name = _tensor_name(path, names)
        tensor = _turned(path, tensors[name]) if name in tensors else None
        if tensor is None or tensor.shape != shape.shape:
            raise UserError(
                f"The checkpoint's {name} is missing or does not fit its config.json. "
                "Copy all of the checkpoint again."
            )
        return tensor.astype(np.float32, copy=False)

    return jax.tree_util.tree_map_with_path(read, shapes)


def to_tensors(params: Params, names: Names) -> Tensors:
    return {
        _tensor_name(path, names): np.ascontiguousarray(_turned(path, np.asarray(array)))
        for path, array in jax.tree_util.tree_leaves_with_path(params)
    }


def _tensor_name(path: tuple, names: Names) -> str:
    name = jax.tree_util.keystr(path, simple=True, separator=".").removeprefix("params.")
    return renamed(name, {**names, **_LEAVES})


def _turned(path: tuple, array: np.ndarray) -> np.ndarray:
    """PyTorch keeps the axes of dense and convolution kernels in the opposite order."""
    return array.T if path[-1].key == "kernel" else array
