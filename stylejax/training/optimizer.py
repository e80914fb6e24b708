"""Optimisers. Each gives a direction; the step applies the rate, which follows the dev scores."""

import re
from collections import defaultdict
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax import Array
from jaxtyping import Float

from stylejax.models.interface import Params
from stylejax.models.products import product
from stylejax.runtime.mesh import parameter_name

OPTIMIZERS = ("adam", "muon")
SETTINGS = ("adam_b2", "weight_decay", "clip_norm", "clip_value", "frozen")  # of either
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_NARROWEST_MUON_MATRIX = 16


def make_optimizer(
    name: str,
    dtype: str,
    *,
    adam_b2: float,
    weight_decay: float,
    clip_norm: float,
    clip_value: float,
    frozen: str = "",
) -> optax.GradientTransformation:
    """Parameters whose path has the pattern `frozen` keep their values, and cost no gradient."""
    direction = optax.scale_by_adam(b2=adam_b2)
    if name == "muon":
        orthogonalize = optax.stateless(lambda momenta, _: _orthogonalized_tree(momenta, dtype))
        muon = optax.chain(optax.trace(0.95, nesterov=True), orthogonalize)
        direction = optax.partition({"muon": muon, "adam": direction}, _muon_or_adam)
    trained = optax.chain(
        optax.clip_by_global_norm(clip_norm) if clip_norm else optax.identity(),
        optax.clip(clip_value) if clip_value else optax.identity(),
        direction,
        optax.add_decayed_weights(weight_decay, lambda p: jax.tree.map(lambda x: x.ndim == 2, p)),
    )
    if not frozen:
        return trained

    def label(path: tuple, _: Array) -> str:
        return "frozen" if re.search(frozen, parameter_name(path)) else "trained"

    parts = {"trained": trained, "frozen": optax.set_to_zero()}
    return optax.partition(parts, partial(jax.tree_util.tree_map_with_path, label))


def orthogonalized(x: Float[Array, "matrix i o"], dtype: str) -> Float[Array, "matrix i o"]:
    """Muon (Jordan et al. 2024): brings all singular values near 1, then scales the result to
    the size of an Adam update, so that one rate serves both."""
    if x.shape[1] > x.shape[2]:
        return orthogonalized(x.swapaxes(1, 2), dtype).swapaxes(1, 2)
    a, b, c = _NEWTON_SCHULZ

    def iterate(_: int, x: Array) -> Array:
        gram = product("mik,mjk->mij", x, x, dtype)
        polynomial = b * gram + c * product("mik,mkj->mij", gram, gram, dtype)
        return a * x + product("mik,mko->mio", polynomial, x, dtype)

    x /= jnp.linalg.norm(x, axis=(1, 2), keepdims=True) + 1e-12
    return jax.lax.fori_loop(0, 5, iterate, x) * 0.2 * x.shape[2] ** 0.5


def _orthogonalized_tree(tree: Params, dtype: str) -> Params:
    """Stacks matrices of one shape. `optax.contrib.muon` compiles a loop for every one."""
    leaves, structure = jax.tree.flatten(tree)
    by_shape = defaultdict(list)
    for index, leaf in enumerate(leaves):
        by_shape[leaf.shape].append(index)
    for indices in by_shape.values():
        stacked = orthogonalized(jnp.stack([leaves[index] for index in indices]), dtype)
        for index, matrix in zip(indices, stacked, strict=True):
            leaves[index] = matrix
    return jax.tree.unflatten(structure, leaves)


def _muon_or_adam(params: Params) -> Any:
    def label(path: tuple, x: Array) -> str:
        is_hidden = path[-1].key == "kernel" and min(x.shape) >= _NARROWEST_MUON_MATRIX
        return "muon" if is_hidden else "adam"

    return jax.tree_util.tree_map_with_path(label, params)
