"""What attention reads: keys and values, either all at once or as search has written them."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float, Int

from stylejax.models.products import product

Queries = Float[Array, "batch head query depth"]
Weights = Float[Array, "batch head query key"]

_MOST_PARTS = 4
_SHORTEST_PART = 64  # a CPU copies shorter keys before it multiplies them
_WORTH_PARTING = 2**20  # elements


class KeyValues(NamedTuple):
    keys: Float[Array, "batch head depth key"]  # a CPU reads them twice as fast this way round
    values: Float[Array, "batch head key depth"]

    def scores(self, queries: Queries, dtype: str) -> Weights:
        return product("bhqd,bhdk->bhqk", queries, self.keys, dtype)

    def mixed(self, weights: Weights, dtype: str) -> Queries:
        return product("bhqk,bhkd->bhqd", weights, self.values, dtype)

    def written(self, new: "KeyValues", places: Int[Array, " new"]) -> "KeyValues":
        """Places out of range are left out."""
        keys, values = (x.astype(self.keys.dtype) for x in new)
        return KeyValues(
            self.keys.at[..., places].set(keys, wrap_negative_indices=False),
            self.values.at[:, :, places].set(values, wrap_negative_indices=False),
        )


class Cache(NamedTuple):
    """A large one comes in equal parts, and those that are still empty are not read."""

    parts: list[KeyValues]
    used: Int[Array, ""] | int  # slots

    @classmethod
    def of(cls, context: KeyValues, dtype: str) -> "Cache":
        # A CPU would convert a whole bfloat16 cache to write one step.
        stored = "float32" if jax.default_backend() == "cpu" else dtype
        return cls([jax.tree.map(lambda x: x.astype(stored), context)], context.keys.shape[-1])

    def emptied(self, slots: int) -> "Cache":
        """For the same sentences and heads, with at least so many slots."""
        batch, heads, depth, _ = (keys := self.parts[0].keys).shape
        count = 1
        # An accelerator would wait for its host at every choice of whether to read a part.
        if jax.default_backend() == "cpu" and batch * heads * depth * slots >= _WORTH_PARTING:
            count = min(_MOST_PARTS, slots // _SHORTEST_PART) or 1
        empty = jnp.zeros((batch, heads, depth, -(-slots // count)), keys.dtype)
        return Cache([KeyValues(empty, empty.swapaxes(2, 3))] * count, jnp.array(0))

    @property
    def starts(self) -> range:
        """The first slot of each part. Its `stop` is the number of slots."""
        size = self.parts[0].keys.shape[-1]
        return range(0, size * len(self.parts), size)

    def written(self, new: KeyValues, first: Int[Array, ""]) -> "Cache":
        places = first + jnp.arange(new.keys.shape[-1])
        parts = zip(self.parts, self.starts, strict=True)
        return Cache([part.written(new, places - start) for part, start in parts], places[-1] + 1)

    def scores(self, queries: Queries, dtype: str) -> Weights:
        return jnp.concatenate(self._read(KeyValues.scores, [queries] * len(self.parts)), axis=-1)

    def mixed(self, weights: Weights, dtype: str) -> Queries:
        first, *rest = self._read(KeyValues.mixed, jnp.split(weights, len(self.parts), axis=-1))
        return sum(rest, first)

    def _read(self, read: Callable[..., Array], operands: list[Array]) -> list[Array]:
        def of_part(number: int) -> Array:
            return read(self.parts[number], operands[number], self.parts[0].keys.dtype.name)

        first = of_part(0)
        return [first] + [
            jax.lax.cond(self.used > start, partial(of_part, number), lambda: jnp.zeros_like(first))
            for number, start in enumerate(self.starts[1:], 1)
        ]
