"""Choosing a network's search settings on dev."""

import logging
from dataclasses import replace

from stylejax.pipeline.config import TUNING_GRID, listed
from stylejax.pipeline.network import Network
from stylejax.pipeline.results import dev_score

logger = logging.getLogger(__name__)
_MIN_GAIN = 0.1


def tuned(network: Network) -> Network:
    """Tries each of `search.tuned` in turn. Only a clear gain moves a setting."""
    config = network.run.config
    applies = {
        "change": config.data.control,
        "length": config.data.control,
        "copy_bonus": network.run.main.profile.same_language,
        "length_penalty": config.search.beam > 1,
    }
    logger.info("Tuning the search on dev.")
    for name in filter(applies.get, listed(config.search.tuned)):
        engines = (network.engine.with_settings(**{name: value}) for value in TUNING_GRID[name])
        winner = max((replace(network, engine=each) for each in engines), key=_score)
        if _score(winner) > _score(network) + _MIN_GAIN:
            network = winner
    return network


def _score(network: Network) -> float:
    return dev_score(network.run, network.model())
