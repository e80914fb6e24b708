"""The finite-state transducer, on words or (`sfst:phrase`) on linguistic phrases."""

from typing import Literal

from ml_collections import ConfigDict
from stylejax.configs import base


def get_config(variant: Literal["word", "phrase"] = "word") -> ConfigDict:
    config = base.get_config()
    config.model.family = "sfst"
    config.sfst.unit = variant
    return config
