"""The one jitted update."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array
from jax.sharding import Mesh
from jaxtyping import Float, Int

from stylejax.models.interface import Params
from stylejax.runtime.mesh import batch_sharding, in_use, state_shardings
from stylejax.training.loss import Totals

Loss = Callable[[Params, Any, Array], Totals]  # of parameters, a batch and a dropout key


class TrainState(NamedTuple):
    params: Params
    optimizer: optax.OptState


def initial_state(
    params: Params, optimizer: optax.GradientTransformation, mesh: Mesh
) -> TrainState:
    """Holds a copy of `params`, since the step overwrites its state."""

    def create(params: Params) -> TrainState:
        return TrainState(jax.tree.map(jnp.copy, params), optimizer.init(params))

    shardings = state_shardings(jax.eval_shape(create, params), mesh)
    return jax.jit(create, out_shardings=shardings)(params)


def make_step(
    loss: Loss,
    optimizer: optax.GradientTransformation,
    state: TrainState,
    mesh: Mesh,
    parts: int = 1,
) -> Callable[..., tuple[TrainState, Totals]]:
    """A batch goes through the model in so many `parts`, whose gradients add up."""
    shardings = state_shardings(state, mesh)

    def gradients_of(params: Params, batch: Any, key: Array) -> tuple[Params, Totals]:
        def summed_loss(params: Params) -> tuple[Array, Totals]:
            totals = loss(in_use(params, mesh), batch, key)
            return totals.loss, totals

        with jax.sharding.use_abstract_mesh(mesh.abstract_mesh):
            return jax.grad(summed_loss, has_aux=True)(params)

    def step(
        state: TrainState, batch: Any, key: Array, number: Int[Array, ""], rate: Float[Array, ""]
    ) -> tuple[TrainState, Totals]:
        of_part, key = partial(gradients_of, state.params), jax.random.fold_in(key, number)
        sums, totals = (
            _accumulated(of_part, batch, key, parts) if parts > 1 else of_part(batch, key)
        )
        gradients = jax.tree.map(lambda x: x / jnp.maximum(totals.tokens, 1), sums)
        direction, optimizer_state = optimizer.update(gradients, state.optimizer, state.params)
        params = jax.tree.map(lambda p, d: p - rate * d, state.params, direction)
        return TrainState(params, optimizer_state), totals

    return jax.jit(
        step,
        in_shardings=(shardings, batch_sharding(mesh), None, None, None),
        out_shardings=(shardings, None),
        donate_argnums=0,
    )


def _accumulated(of_part: Callable[[Any, Array], Any], batch: Any, key: Array, parts: int) -> Any:
    # A part takes every nth row, so that it lies on all devices as the batch does.
    split = jax.tree.map(lambda x: x.reshape(-1, parts, *x.shape[1:]).swapaxes(0, 1), batch)
    first = jax.tree.map(lambda x: x[0], split)
    zeros = jax.tree.map(jnp.zeros_like, jax.eval_shape(of_part, first, key))

    def add(sums: Any, part: tuple[Any, Array]) -> tuple[Any, None]:
        return jax.tree.map(jnp.add, sums, of_part(*part)), None

    return jax.lax.scan(add, zeros, (split, jax.random.split(key, parts)))[0]
