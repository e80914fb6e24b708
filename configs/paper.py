"""The style paper's three systems at full size, with Sockeye's settings where it is silent."""

from typing import Literal

from ml_collections import ConfigDict
from stylejax.configs import base

_MODELS = {
    "transformer": {"encoder_layers": 6, "decoder_layers": 6, "heads": 8, "hidden": 2048},
    "lstm": {"encoder_layers": 4, "decoder_layers": 4, "state": 1024},
    "conv": {"encoder_layers": 8, "decoder_layers": 8},
}
_TRAINING = {
    "transformer": {"learning_rate": 1e-4, "dropout": 0.1, "inner_dropout": 0.1},
    "lstm": {"learning_rate": 2e-4, "dropout": 0.1, "inner_dropout": 0.2, "clip_value": 1.0},
    "conv": {"learning_rate": 2e-4, "dropout": 0.2, "clip_value": 1.0},
}


def get_config(variant: Literal["transformer", "lstm", "conv"] = "transformer") -> ConfigDict:
    config = base.get_config()
    config.metric = "perplexity"
    config.data.update(raw_filter=True, max_raw=3_003_000, max_length=100, max_dev=3000)
    config.vocabulary.update(size=32_000, fold_case=False, moses="en")
    config.model.update(family=variant, width=512, local_attention=False, **_MODELS[variant])
    config.pretrain.update(objective="roundtrip", beam=5, min_similarity=0.0, dev_sentences=3000)
    config.pretrain.forward = "Helsinki-NLP/opus-mt-en-de"
    config.pretrain.backward = "Helsinki-NLP/opus-mt-de-en"
    config.data.update(pivot="de", raw_check=False)
    for stage in (config.pretrain, config.finetune):
        stage.update(
            steps=1_000_000,
            batch_tokens=4096,
            warmup=0,
            evaluate_every=200,
            plateau_patience=8,
            plateau_factor=0.7,
            patience=32,
            average=1,
            label_smoothing=0.1,
            weight_decay=0.0,
            adam_b2=0.999,
            clip_norm=0.0,
            **_TRAINING[variant],
        )
    config.search.tune = False
    return config
