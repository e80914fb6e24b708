"""The learned metrics: an encoder, fine-tuned to predict scores for meaning, grammar or style."""

from typing import Literal

from ml_collections import ConfigDict
from stylejax.configs import base

_EPOCHS = {"meaning": 2, "grammar": 2, "style": 3}
_EVALUATE_EVERY = {"meaning": 350, "grammar": 75, "style": 45}


def get_config(variant: Literal["meaning", "grammar", "style"] = "style") -> ConfigDict:
    config = base.get_config()
    config.criterion = variant
    config.init = "FacebookAI/roberta-base"
    config.data.update(max_length=128, max_dev=200)
    config.finetune.update(
        epochs=_EPOCHS[variant],
        batch_tokens=512,
        learning_rate=5e-5,
        warmup=10,
        schedule="linear",
        evaluate_every=_EVALUATE_EVERY[variant],
        evaluate_epochs=1.0,
        average=1,
        # Dropout shifts a regressor's outputs between training and use.
        dropout=0.0,
        frozen="table|embedding_norm|block_[0-3]/",
    )
    return config
