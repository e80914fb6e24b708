"""The same pipeline from a BART, T5 or Marian checkpoint: `pretrained:HUB_ID`, or a folder."""

import re

from ml_collections import ConfigDict
from stylejax.configs import base

DEFAULT = "facebook/bart-base"


def get_config(variant: str = DEFAULT) -> ConfigDict:
    config = base.get_config()
    config.init = variant
    config.data.update(max_raw=1800, max_dev=300)
    for stage in (config.pretrain, config.finetune):
        stage.update(
            batch_tokens=512,
            shapes=3,
            # T5's weights are far larger than those of the others, and so must its steps be.
            learning_rate=5e-4 if re.search(r"(?i)\bm?t5", variant) else 1e-4,
            evaluate_epochs=1.0,
            average=1,
            dropout=0.1,
            label_smoothing=0.0,
            # The tables are a third of the weights, and few pairs teach them little.
            frozen="table|embedding/bias",
        )
    config.pretrain.update(epochs=1, real_pairs=1, warmup=10, evaluate_every=1000)
    config.pretrain.update(dev_sentences=50, test_beam=1)
    config.finetune.update(epochs=3, warmup=5, schedule="linear", evaluate_every=150)
    config.search.tuned = "change,length,length_penalty"  # an export cannot have a copy bonus
    return config
