"""The training loop. Killed and called again, it ends with the same parameters.

On SIGTERM it saves and exits.
"""

import logging
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import optax
from jax.sharding import Mesh
from tensorboardX import SummaryWriter

from stylejax.errors import UserError
from stylejax.models.interface import Params
from stylejax.runtime.hosts import deferred_termination, gathered, is_leader
from stylejax.runtime.memory import release_spare_memory
from stylejax.runtime.mesh import placed_batch
from stylejax.runtime.progress import progress_bar
from stylejax.training.checkpoints import Checkpoints
from stylejax.training.loss import Totals
from stylejax.training.schedule import Progress, Schedule
from stylejax.training.step import Loss, initial_state, make_step

logger = logging.getLogger(__name__)
DevScore = Callable[[Params], float]  # higher is better

_STEPS_BETWEEN_READS = 10  # reading a loss makes the host wait for the device
_SECONDS_BETWEEN_SAVES = 120
_norm = jax.jit(optax.tree.norm)


def fit(
    name: str,
    params: Params,
    loss: Loss,
    batch_at: Callable[[int], Any],
    dev_score: DevScore,
    *,
    optimizer: optax.GradientTransformation,
    plan: Schedule,
    seed: int,
    mesh: Mesh,
    folder: Path,
    logs: Path,
) -> tuple[Params, list[dict[str, float]]]:
    """Returns the parameters that do best on dev, which may be those given, and the history."""
    checkpoints = Checkpoints(folder)
    state, progress = initial_state(params, optimizer, mesh), Progress()
    if restored := checkpoints.restore(state):
        state, progress = restored
        logger.info("Resuming %s at step %d.", name, progress.step)
    step = make_step(loss, optimizer, state, mesh, plan.accumulate)
    key = jax.random.key(seed, impl="rbg")

    def agreed_score(params: Params) -> float:
        return gathered(dev_score(params))[0]  # a last digit must not set the hosts apart

    def evaluate() -> None:
        score = _finite(agreed_score(state.params), name, progress)
        writer.add_scalar("dev", score, progress.step)
        if progress.record(score, plan):
            checkpoints.save_best(progress.step, state.params)

    first_new = progress.step + 1 if restored else 0
    with (
        deferred_termination() as is_terminated,
        SummaryWriter(str(logs), purge_step=first_new, write_to_disk=is_leader()) as writer,
        progress_bar(name, plan.steps, progress.step, "tokens") as report,
    ):
        if not restored:
            evaluate()
        saved_at, ending = time.monotonic(), False
        while not (ending or progress.is_over(plan)):
            evaluation = min(plan.steps, _next_multiple(progress.step, plan.evaluate_every))
            pause = min(evaluation, _next_multiple(progress.step, _STEPS_BETWEEN_READS))
            totals = []
            while progress.step < pause:
                batch = placed_batch(batch_at(progress.step), mesh, plan.accumulate)
                state, sums = step(state, batch, key, progress.step, progress.rate(plan))
                totals.append(sums)
                progress.step += 1
                release_spare_memory(sums)

            mean, tokens = _add_up(totals, progress, name)
            writer.add_scalar("loss", mean, progress.step)
            writer.add_scalar("learning_rate", progress.rate(plan), progress.step)
            report(progress.step, tokens, f"loss {mean:.3f}, best dev {progress.best[0][0]:.2f}")
            is_late = any(gathered(time.monotonic() > saved_at + _SECONDS_BETWEEN_SAVES))
            if (ending := is_terminated()) or is_late or progress.step == evaluation:
                _finite(float(_norm(state.params)), name, progress)
                if progress.step == evaluation:
                    evaluate()
                checkpoints.save(state, progress)
                saved_at = time.monotonic()
        if ending:
            logger.info("Saved %s at step %d. Run again to resume.", name, progress.step)

    logger.info("Ended %s at step %d; the best was %d.", name, progress.step, progress.best[0][1])
    return _best_or_average(checkpoints, progress, state.params, agreed_score), progress.history


def _next_multiple(step: int, interval: int) -> int:
    return (step // interval + 1) * interval


def _add_up(totals: list[Totals], progress: Progress, name: str) -> tuple[float, int]:
    """The mean loss of some steps and their token count, which `progress` keeps too."""
    loss, tokens = (math.fsum(column) for column in zip(*jax.device_get(totals), strict=True))
    progress.loss += _finite(loss, name, progress)
    progress.tokens += tokens
    return loss / max(1, tokens), int(tokens)


def _finite(value: float, name: str, progress: Progress) -> float:
    if not math.isfinite(value):
        raise UserError(
            f"The loss turned NaN or infinite by step {progress.step} of {name}. The last good "
            f"checkpoint is kept. Try a lower --config.{name}.learning_rate."
        )
    return value


def _best_or_average(
    checkpoints: Checkpoints, progress: Progress, like: Params, dev_score: DevScore
) -> Params:
    best = [checkpoints.load_best(step, like) for _, step in progress.best]
    if len(best) == 1:
        return best[0]
    average = jax.jit(lambda trees: jax.tree.map(lambda *xs: sum(xs) / len(xs), *trees))(best)
    return average if dev_score(average) >= progress.best[0][0] else best[0]
