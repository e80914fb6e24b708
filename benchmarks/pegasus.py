"""A stylejax Transformer as the peers know it. Pegasus has the same layers and positions."""

from pathlib import Path

import numpy as np
import torch
from ctranslate2.converters.transformers import PegasusLoader
from flax.traverse_util import flatten_dict
from transformers import PegasusConfig, PegasusForConditionalGeneration

from stylejax.data.symbols import BOS, EOS, PAD, UNK
from stylejax.models.interface import Architecture, Params

_NAMES = {
    "self_attention": "self_attn",
    "cross_attention": "encoder_attn",
    "query": "q_proj",
    "key": "k_proj",
    "value": "v_proj",
    "output": "out_proj",
    "self_norm": "self_attn_layer_norm",
    "cross_norm": "encoder_attn_layer_norm",
    "feed_forward_norm": "final_layer_norm",
    "expand": "fc1",
    "contract": "fc2",
    "encoder_norm": "encoder.layer_norm",
    "decoder_norm": "decoder.layer_norm",
    "kernel": "weight",
    "scale": "weight",
    "bias": "bias",
}


def as_pegasus(shape: Architecture, params: Params) -> PegasusForConditionalGeneration:
    sizes = {"attention_heads": shape.heads, "ffn_dim": shape.hidden}
    config = PegasusConfig(
        vocab_size=shape.vocabulary_size,
        d_model=shape.width,
        encoder_layers=shape.encoder_layers,
        decoder_layers=shape.decoder_layers,
        activation_function="relu",
        scale_embedding=True,
        normalize_before=True,  # for CTranslate2, as is the next
        normalize_embedding=False,
        pad_token_id=PAD,
        eos_token_id=EOS,
        decoder_start_token_id=BOS,
        forced_eos_token_id=None,
        **{f"{side}_{key}": n for side in ("encoder", "decoder") for key, n in sizes.items()},
    )
    model = PegasusForConditionalGeneration(config).eval().requires_grad_(False)
    weights = {
        path: torch.tensor(np.array(x)) for path, x in flatten_dict(params["params"]).items()
    }
    model.model.shared.weight.copy_(weights.pop(("embedding", "table")))
    model.final_logits_bias.copy_(weights.pop(("embedding", "bias")))
    for path, weight in weights.items():
        name = ".".join(_NAMES.get(part) or part.replace("_", ".layers.") for part in path)
        model.model.get_parameter(name).copy_(weight.T if weight.ndim == 2 else weight)
    return model


def write_ctranslate2(model: PegasusForConditionalGeneration, folder: Path) -> None:
    """Tokens are named by their ids."""
    spec = PegasusLoader().get_model_spec(model)
    spec.decoder.start_from_zero_embedding = False
    names = list(map(str, range(model.config.vocab_size)))
    spec.register_source_vocabulary(names)
    spec.register_target_vocabulary(names)
    spec.config.bos_token = spec.config.decoder_start_token = str(BOS)
    spec.config.eos_token, spec.config.unk_token = str(EOS), str(UNK)
    spec.validate()
    spec.optimize()
    spec.save(str(folder))
