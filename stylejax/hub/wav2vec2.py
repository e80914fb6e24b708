"""A wav2vec2 checkpoint with a CTC head, as an acoustic model: samples in, emissions out."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float

from stylejax.data.spelling import Alphabet, Emissions
from stylejax.errors import UserError
from stylejax.hub.files import Tensors, checkpoint_folder, read_config, read_tensors
from stylejax.hub.weights import from_tensors, renamed, without_prefix
from stylejax.models.attention import ACTIVATIONS, BlockDesign
from stylejax.models.interface import Params
from stylejax.models.wav2vec2 import Convolution, Wav2Vec2

_POSITIONS = "encoder.pos_conv_embed.conv"
_NAMES = {
    r"^features\.conv_(\d+)": r"feature_extractor.conv_layers.\1.conv",
    r"^features\.conv_norm_(\d+)": r"feature_extractor.conv_layers.\1.layer_norm",
    r"^features\.project_norm": "feature_projection.layer_norm",
    r"^features\.project": "feature_projection.projection",
    r"^features\.positions": _POSITIONS,
    r"^\w+\.encoder_norm": "encoder.layer_norm",
    r"^head\.labels": "lm_head",
    r"^block_(\d+)": r"encoder.layers.\1",
    r"self_attention\.(q|k|v|out)\w+": r"attention.\1_proj",
    r"self_norm": "layer_norm",
    r"feed_forward_norm": "final_layer_norm",
    r"expand": "feed_forward.intermediate_dense",
    r"contract": "feed_forward.output_dense",
}
_WEIGHT_NORM = {
    r"parametrizations\.weight\.original0": "weight_g",
    r"parametrizations\.weight\.original1": "weight_v",
}
_SHORTEST_PADDING = 1 << 14  # samples


@dataclass(frozen=True)
class AcousticModel:
    model: Wav2Vec2
    params: Params
    alphabet: Alphabet
    rate: int  # samples a second
    normalize: bool

    def emissions(self, samples: Float[np.ndarray, " samples"]) -> Emissions:
        """The log-probability of each label in each frame."""
        if not (frames := self.model.frames(len(samples))):
            return np.zeros((0, self.model.labels), np.float32)
        if self.normalize:
            samples = (samples - samples.mean()) / np.sqrt(samples.var() + 1e-7)
        padded = np.pad(samples, (0, _padded_length(len(samples)) - len(samples)))
        inputs = jnp.asarray(padded[None], jnp.float32), jnp.asarray(np.array([len(samples)]))
        return np.asarray(self.model.log_probs(self.params, *inputs))[0, :frames]


def _padded_length(length: int) -> int:
    """A power of two or one and a half times one, so there are few shapes to compile."""
    power = max(1 << (length - 1).bit_length(), _SHORTEST_PADDING)
    return power * 3 // 4 if _SHORTEST_PADDING < length <= power * 3 // 4 else power


def load_acoustic_model(name: str | Path) -> AcousticModel:
    folder = checkpoint_folder(name, ["wav2vec2"])
    try:
        model = _model(name, read_config(folder))
    except KeyError as error:
        raise UserError(f"The config.json of {name} lacks {error}. Copy it again.") from None
    alphabet = _alphabet(name, folder, model.labels)
    tensors = _with_plain_positions(without_prefix(read_tensors(folder), "wav2vec2."))
    params = jax.device_put(from_tensors(model.parameter_shapes(), tensors, _NAMES))
    processor = read_config(folder, "processor_config.json").get("feature_extractor", {})
    audio = read_config(folder, "preprocessor_config.json") | processor
    return AcousticModel(
        model, params, alphabet, audio.get("sampling_rate", 16_000), audio.get("do_normalize", True)
    )


def _model(name: str | Path, config: dict[str, Any]) -> Wav2Vec2:
    if config.get("add_adapter") or config.get("adapter_attn_dim"):
        raise UserError(f"{name} has adapter layers. Choose a wav2vec2 checkpoint without them.")
    if unknown := {config["hidden_act"], config["feat_extract_activation"]} - set(ACTIVATIONS):
        raise UserError(
            f"{name} has the activation {unknown.pop()}. Choose a checkpoint with one of "
            f"{', '.join(ACTIVATIONS)}."
        )
    return Wav2Vec2(
        convolutions=tuple(
            map(Convolution, config["conv_dim"], config["conv_kernel"], config["conv_stride"])
        ),
        convolution_bias=config["conv_bias"],
        convolution_activation=config["feat_extract_activation"],
        norm_each_frame=config["feat_extract_norm"] == "layer",
        position_kernel=config["num_conv_pos_embeddings"],
        position_groups=config["num_conv_pos_embedding_groups"],
        block=BlockDesign(
            width=config["hidden_size"],
            heads=config["num_attention_heads"],
            hidden=config["intermediate_size"],
            activation=config["hidden_act"],
            post_norm=not config["do_stable_layer_norm"],
            epsilon=config["layer_norm_eps"],
        ),
        layers=config["num_hidden_layers"],
        labels=config["vocab_size"],
    )


def _alphabet(name: str | Path, folder: Path, size: int) -> Alphabet:
    vocabulary, tokenizer = (
        read_config(folder, f"{n}.json") for n in ("vocab", "tokenizer_config")
    )
    if not vocabulary or not all(isinstance(index, int) for index in vocabulary.values()):
        raise UserError(
            f"{name} has no vocab.json that lists its labels. Choose a checkpoint that was "
            "fine-tuned with CTC, such as facebook/wav2vec2-base-960h."
        )

    def special(key: str, default: str) -> str:
        token = tokenizer.get(key) or default
        return token["content"] if isinstance(token, dict) else token

    labels = {index: label for label, index in vocabulary.items()}
    blank = vocabulary.get(special("pad_token", "<pad>"), read_config(folder).get("pad_token_id"))
    return Alphabet.of(
        [labels.get(index, "<unused>") for index in range(size)],
        blank or 0,
        special("word_delimiter_token", "|"),
    )


def _with_plain_positions(tensors: Tensors) -> Tensors:
    """The positional convolution is stored as a direction and a length for each tap."""
    tensors = {renamed(name, _WEIGHT_NORM): tensor for name, tensor in tensors.items()}
    length, direction = (tensors.get(f"{_POSITIONS}.weight_{part}") for part in "gv")
    if length is not None and direction is not None:
        direction = direction.astype(np.float32)
        norm = np.linalg.norm(direction, axis=(0, 1), keepdims=True)
        tensors[f"{_POSITIONS}.weight"] = direction * (length.astype(np.float32) / norm)
    return tensors
