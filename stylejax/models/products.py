"""Matrix products that round their operands to `dtype` and give float32, also on the way back.

Left to itself, JAX would multiply the float32 gradients in float32.
"""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float

_NARROW = 768  # from here on, turning the result round costs more than it saves


def _einsum(formula: str, left: Array, right: Array, dtype: str) -> Array:
    operands = left.astype(dtype), right.astype(dtype)
    return jnp.einsum(formula, *operands, preferred_element_type=jnp.float32)


@partial(jax.custom_vjp, nondiff_argnums=(0, 3))
def product(formula: str, left: Array, right: Array, dtype: str) -> Array:
    """`einsum` of two arrays. `...` may stand for the leading axes of `left` and the result."""
    if not formula.startswith("..."):
        return _einsum(formula, left, right, dtype)
    # XLA's fast CPU kernels want matrices.
    rows = _einsum(formula.replace("...", "n"), left.reshape(-1, left.shape[-1]), right, dtype)
    return rows.reshape(*left.shape[:-1], -1)


def _forward(formula: str, left: Array, right: Array, dtype: str) -> tuple[Array, tuple]:
    return product(formula, left, right, dtype), (left.astype(dtype), right.astype(dtype))


def _backward(formula: str, dtype: str, saved: tuple, gradient: Array) -> tuple[Array, Array]:
    left, right = saved
    left_axes, right_axes, axes = formula.replace("->", ",").split(",")
    left_gradient = product(f"{axes},{right_axes}->{left_axes}", gradient, right, dtype)
    if not formula.startswith("..."):
        return left_gradient, _einsum(f"{left_axes},{axes}->{right_axes}", left, gradient, dtype)
    rows, columns = (left, gradient) if right_axes[0] == left_axes[-1] else (gradient, left)
    return left_gradient, _summed_outer(rows, columns, dtype)


def _summed_outer(
    x: Float[Array, "*lead i"], y: Float[Array, "*lead o"], dtype: str
) -> Float[Array, "i o"]:
    """A weight's gradient. On a CPU it is three times as fast with a narrow side on the left."""
    if y.shape[-1] < min(x.shape[-1], _NARROW):
        return jax.lax.optimization_barrier(_summed_outer(y, x, dtype)).T
    columns = jnp.moveaxis(x, -1, 0).reshape(x.shape[-1], -1)
    return _einsum("in,no->io", columns, y.reshape(-1, y.shape[-1]), dtype)


product.defvjp(_forward, _backward)
