"""`pretrained` on the built-in, model-written informal and formal pairs, in both directions."""

from importlib.resources import files

from ml_collections import ConfigDict
from stylejax.configs import pretrained


def get_config(variant: str = pretrained.DEFAULT) -> ConfigDict:
    config = pretrained.get_config(variant)
    config.data.train = str(files("stylejax.data") / "formality" / "pairs.tsv")
    config.data.update(source="informal", target="formal", both_ways=True, max_dev=100)
    config.finetune.epochs = 2
    return config
