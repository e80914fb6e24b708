"""The one jitted update."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array
from jax.sharding import Mesh
from jaxtyping import Float, Int

from stylejax.models.interface import Params
from stylejax.runtime.mesh import batch_sharding, state_shardings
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
    loss: Loss, optimizer: optax.GradientTransformation, state: TrainState, mesh: Mesh
) -> Callable[..., tuple[TrainState, Totals]]:
    def step(
        state: TrainState, batch: Any, key: Array, number: Int[Array, ""], rate: Float[Array, ""]
    ) -> tuple[TrainState, Totals]:
        def mean_loss(params: Params) -> tuple[Array, Totals]:
            totals = loss(params, batch, jax.random.fold_in(key, number))
            return totals.loss / jnp.maximum(totals.tokens, 1), totals

        gradients, totals = jax.grad(mean_loss, has_aux=True)(state.params)
        direction, optimizer_state = optimizer.update(gradients, state.optimizer, state.params)
        params = jax.tree.map(lambda p, d: p - rate * d, state.params, direction)
        return TrainState(params, optimizer_state), totals

    shardings = state_shardings(state, mesh)
    return jax.jit(
        step,
        in_shardings=(shardings, batch_sharding(mesh), None, None, None),
        out_shardings=(shardings, None),
        donate_argnums=0,
    )
