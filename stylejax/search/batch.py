"""The one compiled function that takes a batch of sources to their outputs."""

import math
from functools import partial
from typing import NamedTuple

import jax
from jax import Array
from jax.sharding import Mesh, PartitionSpec
from jaxtyping import Int, UInt32

from stylejax.models.interface import Params, Seq2Seq
from stylejax.runtime.mesh import BATCH_AXES
from stylejax.search.beam import Hypotheses, search
from stylejax.search.decoder import ensemble, model_decoder, with_copy_bonus
from stylejax.search.draft import drafted_greedy
from stylejax.search.rules import Rules


class Plan(NamedTuple):
    """A change to any of these compiles the search again."""

    models: tuple[Seq2Seq, ...]
    beam: int
    steps: int
    rules: Rules
    chunk: int = 0  # of live beams


class Dials(NamedTuple):
    """And these turn freely."""

    bonus: float = 0.0
    alpha: float = 1.0
    nbest: int = 1
    margin: float = math.inf
    temperature: float | None = None


@partial(jax.jit, static_argnames=("plan", "mesh"))
def search_batch(
    params: tuple[Params, ...],
    source: Int[Array, "batch source"],
    caps: Int[Array, " batch"],
    seeds: UInt32[Array, " batch"],
    dials: Dials,
    plan: Plan,
    mesh: Mesh | None = None,
) -> Hypotheses:
    """Each device gathers the weights, searches its own rows, and waits for no other."""
    search_rows = partial(_search_rows, plan)
    if mesh and mesh.size > 1:
        whole, rows = PartitionSpec(), PartitionSpec(BATCH_AXES)
        search_rows = jax.shard_map(
            search_rows,
            mesh=mesh,
            in_specs=(whole, rows, rows, rows, whole),
            out_specs=rows,
            check_vma=False,
        )
    return search_rows(params, source, caps, seeds, dials)


def _search_rows(
    plan: Plan, params: tuple[Params, ...], source: Array, caps: Array, seeds: Array, dials: Dials
) -> Hypotheses:
    (models, beam, steps, rules, chunk), (bonus, alpha, nbest, margin, temperature) = plan, dials
    is_lone_greedy = (len(source), len(models), beam) == (1, 1, 1) and temperature is None
    if is_lone_greedy and hasattr(models[0], "verify"):
        return drafted_greedy(
            models[0],
            params[0],
            source,
            caps[0],
            steps=steps,
            bonus=bonus,
            alpha=alpha,
            rules=rules,
        )
    members = [
        model_decoder(model, weights, source, beam, steps)
        for model, weights in zip(models, params, strict=True)
    ]
    decoder = with_copy_bonus(ensemble(members), source, beam, bonus)
    keys = jax.vmap(lambda seed: jax.random.split(jax.random.key(seed), beam))
    return search(
        decoder,
        caps,
        beam=beam,
        steps=steps,
        alpha=alpha,
        nbest=nbest,
        margin=margin,
        rules=rules,
        sampling=None if temperature is None else (keys(seeds), temperature),
        chunk=chunk,
    )
