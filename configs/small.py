"""A small copying Transformer from scratch: minutes on a laptop, and nothing to download."""

from ml_collections import ConfigDict
from stylejax.configs import base


def get_config() -> ConfigDict:
    config = base.get_config()
    config.data.update(max_raw=200_000, max_length=512)
    config.vocabulary.size = 2048
    config.model.update(width=128, hidden=512, state=128, encoder_layers=2, decoder_layers=1)
    config.model.update(copy_head=True, copy_prior=True)
    config.pretrain.update(
        steps=3500,
        epochs=6,
        batch_tokens=1536,
        optimizer="muon",
        learning_rate=8e-3,
        warmup=50,
        schedule="linear",
        evaluate_every=500,
        average=1,
        dropout=0.0,
        label_smoothing=0.0,
        scramble=0.15,
        real_pairs=3,
    )
    config.finetune.update(
        steps=2000,
        batch_tokens=1536,
        shapes=2,
        optimizer="muon",
        learning_rate=1e-3,
        scratch_factor=5.0,
        warmup=10,
        evaluate_every=25,
        evaluate_epochs=0.5,
        plateau_patience=2,
        plateau_factor=0.5,
        patience=5,
        average=3,
        dropout=0.1,
        label_smoothing=0.0,
        scramble=0.15,
    )
    config.search.update(copy_bonus=0.5, fallback=True)
    return config
