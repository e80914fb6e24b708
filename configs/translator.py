"""A bilingual model for roundtrip and back-translation. Train one for each direction.

`translator` suits a CPU and tens of thousands of pairs; `translator:base` is the usual 6+6 layers
of width 512, for an accelerator and millions.
"""

from typing import Literal

from ml_collections import ConfigDict
from stylejax.configs import base


def get_config(variant: Literal["small", "base"] = "small") -> ConfigDict:
    config = base.get_config()
    if variant == "base":
        config.vocabulary.size = 32_000
        config.model.update(width=512, heads=8, hidden=2048, encoder_layers=6, decoder_layers=6)
        config.finetune.update(steps=100_000, batch_tokens=32_768, learning_rate=7e-4)
        config.finetune.update(warmup=4000, evaluate_every=2000)
    else:
        config.vocabulary.size = 4096
        config.model.update(width=128, hidden=512, encoder_layers=2, decoder_layers=2)
        config.finetune.update(steps=4000, batch_tokens=2048, optimizer="muon", learning_rate=6e-3)
        config.finetune.update(warmup=100, schedule="linear", evaluate_every=500, average=2)
    return config
