"""BART, Marian and T5 checkpoints as models of stylejax, and back."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jaxtyping import Int

from stylejax.errors import UserError
from stylejax.hub.files import Tensors, read_tensors
from stylejax.hub.weights import from_tensors, to_tensors, without_prefix
from stylejax.models.attention import ACTIVATIONS, BlockDesign
from stylejax.models.families import make_model
from stylejax.models.interface import Params, initial_params
from stylejax.models.pretrained import PretrainedArchitecture

Config = dict[str, Any]
TokenOrder = Int[np.ndarray, " vocabulary"]  # the checkpoint's id for each of ours

_BART_NAMES = {
    r"^embedding.table": "shared.weight",
    r"^embedding.bias": "final_logits_bias",
    r"coder_positions": "coder.embed_positions",
    r"coder_norm": "coder.layernorm_embedding",
    r"coder_(\d+)": r"coder.layers.\1",
    r"self_attention": "self_attn",
    r"cross_attention": "encoder_attn",
    r"\.(q|k|v|out)(uery|ey|alue|put)\.": r".\1_proj.",
    r"self_norm": "self_attn_layer_norm",
    r"cross_norm": "encoder_attn_layer_norm",
    r"feed_forward_norm": "final_layer_norm",
    r"expand": "fc1",
    r"contract": "fc2",
}
_T5_NAMES = {
    r"^embedding": "shared",
    r"^head": "lm_head",
    r"coder_distances": "coder.block.0.layer.0.SelfAttention.relative_attention_bias",
    r"coder_norm": "coder.final_layer_norm",
    r"^encoder_(\d+)\.(expand|gate|contract|feed_forward_norm)": r"encoder_\1.layer.1.\2",
    r"^decoder_(\d+)\.(expand|gate|contract|feed_forward_norm)": r"decoder_\1.layer.2.\2",
    r"coder_(\d+)": r"coder.block.\1",
    r"self_attention": "layer.0.SelfAttention",
    r"cross_attention": "layer.1.EncDecAttention",
    r"\.(q|k|v|o)(uery|ey|alue|utput)\.": r".\1.",
    r"self_norm": "layer.0.layer_norm",
    r"cross_norm": "layer.1.layer_norm",
    r"feed_forward_norm": "layer_norm",
    r"expand": "DenseReluDense.wi",
    r"gate": "DenseReluDense.wi_1",
    r"contract": "DenseReluDense.wo",
}
_BY_TOKEN = ("shared.weight", "lm_head.weight", "final_logits_bias")


def read_model(
    folder: Path, config: Config, order: TokenOrder
) -> tuple[PretrainedArchitecture, Params]:
    tensors = without_prefix(read_tensors(folder), "model.")
    # A file holds a tied table under any one of its names, and bare BART has no output bias.
    for name in ("encoder.embed_tokens.weight", "decoder.embed_tokens.weight", "lm_head.weight"):
        if name in tensors:
            tensors.setdefault("shared.weight", tensors[name])
    tensors["final_logits_bias"] = tensors.get("final_logits_bias", np.zeros((1, len(order))))[0]
    head = tensors.get("lm_head.weight")
    tied = head is None or np.array_equal(head, tensors["shared.weight"])
    describe = _t5 if "t5" in config["model_type"] else _bart
    try:
        start = order.tolist().index(config["decoder_start_token_id"])
        architecture = replace(describe(config), start=start, tied=tied)
    except KeyError as error:
        raise UserError(f"{folder / 'config.json'} lacks {error}. Copy it again.") from None
    if architecture.design.activation not in ACTIVATIONS:
        raise UserError(f"The activation {architecture.design.activation!r} is not supported.")
    if not tied and architecture.family != "t5":
        raise UserError(f"The checkpoint in {folder} has untied embeddings, as only T5 may.")
    model = make_model(architecture)
    shapes = jax.eval_shape(lambda: initial_params(model, jax.random.key(0)))
    return architecture, from_tensors(shapes, _reordered(tensors, order), _names(architecture))


def model_tensors(
    architecture: PretrainedArchitecture, params: Params, order: TokenOrder
) -> Tensors:
    """Named as `...ForConditionalGeneration` and `MarianMTModel` name them."""
    tensors = _reordered(to_tensors(params, _names(architecture)), np.argsort(order))
    if architecture.family == "t5":
        return tensors
    bias = tensors.pop("final_logits_bias")[None]
    return {f"model.{name}": x for name, x in tensors.items()} | {"final_logits_bias": bias}


def _reordered(tensors: Tensors, order: TokenOrder) -> Tensors:
    fitting = (name for name in _BY_TOKEN if len(tensors.get(name, ())) == len(order))
    return tensors | {name: tensors[name][order] for name in fitting}


def _names(architecture: PretrainedArchitecture) -> dict[str, str]:
    if architecture.family != "t5":
        return _BART_NAMES
    return _T5_NAMES | ({r"\.wi\.": ".wi_0."} if architecture.design.gated else {})


def _bart(config: Config) -> PretrainedArchitecture:
    """Marian's config has the same keys."""
    width, heads, hidden = (
        config[key] for key in ("d_model", "encoder_attention_heads", "encoder_ffn_dim")
    )
    if (heads, hidden) != (config["decoder_attention_heads"], config["decoder_ffn_dim"]):
        raise UserError("A checkpoint whose encoder and decoder blocks differ is not supported.")
    activation = config.get("activation_function", "gelu")
    return PretrainedArchitecture(
        family=config["model_type"],
        vocabulary_size=config["vocab_size"],
        width=width,
        heads=heads,
        hidden=hidden,
        encoder_layers=config["encoder_layers"],
        decoder_layers=config["decoder_layers"],
        design=BlockDesign(width, heads, hidden, activation=activation, post_norm=True),
        scale=width**0.5 if config.get("scale_embedding") else 1.0,
        positions=config["max_position_embeddings"],
    )


def _t5(config: Config) -> PretrainedArchitecture:
    width, heads, hidden = (config[key] for key in ("d_model", "num_heads", "d_ff"))
    kind = config.get("feed_forward_proj", "relu" if config["model_type"] == "t5" else "gated-gelu")
    activation = "gelu_new" if kind == "gated-gelu" else kind.removeprefix("gated-")
    scaled = config.get("scale_decoder_outputs", config.get("tie_word_embeddings", True))
    return PretrainedArchitecture(
        family="t5",
        vocabulary_size=config["vocab_size"],
        width=width,
        heads=heads,
        hidden=hidden,
        encoder_layers=config["num_layers"],
        decoder_layers=config.get("num_decoder_layers") or config["num_layers"],
        design=BlockDesign(
            *(width, heads, hidden, config["d_kv"], activation),
            gated=kind.startswith("gated-"),
            bare=True,
            epsilon=config.get("layer_norm_epsilon", 1e-6),
        ),
        scale=width**-0.5 if scaled and config["model_type"] == "t5" else 1.0,
        positions=config.get("relative_attention_max_distance", 128),
        buckets=config.get("relative_attention_num_buckets", 32),
    )
