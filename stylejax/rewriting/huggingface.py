"""Writing a model that came from the hub back in its layout."""

from pathlib import Path

from safetensors.numpy import save_file

from stylejax.data.controls import tags
from stylejax.data.symbols import EOS, PAD
from stylejax.errors import UserError
from stylejax.hub.files import read_config
from stylejax.hub.seq2seq import model_tensors
from stylejax.hub.vocabulary import HubVocabulary
from stylejax.models.pretrained import PretrainedArchitecture
from stylejax.rewriting.hub_model import CLASSES, RULES
from stylejax.rewriting.neural import NeuralEngine
from stylejax.runtime.files import write_json


def export_huggingface(engine: NeuralEngine, styles: list[str], folder: Path) -> dict[str, str]:
    """Returns, for each style, what has to stand before a source."""
    (model,), (params,), vocabulary = engine.models, engine.params, engine.vocabulary
    architecture, settings, rules = model.architecture, engine.settings, engine.rules
    is_plain = not (architecture.copy_head or architecture.copy_prior or settings.copy_bonus)
    if not (isinstance(vocabulary, HubVocabulary) and is_plain):
        raise UserError(
            "transformers can only run a model that was trained with --config=pretrained, without "
            "a copy head, prior or bonus. For this one, choose --format=savedmodel."
        )
    assert isinstance(architecture, PretrainedArchitecture)
    vocabulary.save(folder)
    theirs = vocabulary.order.tolist()
    generation = {
        "pad_token_id": theirs[PAD],
        "eos_token_id": theirs[EOS],
        "decoder_start_token_id": theirs[architecture.start],
        "forced_bos_token_id": None if rules.opening is None else theirs[rules.opening],
        "bad_words_ids": [[theirs[token]] for token in rules.banned],
        "num_beams": settings.beam,
        "length_penalty": settings.length_penalty,
        "max_length": 512,
        **{key: getattr(rules, key) for key in RULES},
        "min_length": rules.shortest,
    }
    # Older checkpoints keep their generation settings in the config.
    stale = {*generation, "torch_dtype", "task_specific_params"} - {"decoder_start_token_id"}
    stale -= {"pad_token_id", "eos_token_id"}
    config = {key: value for key, value in read_config(folder).items() if key not in stale}
    config |= {"architectures": [CLASSES[config["model_type"]]], "dtype": "float32"}
    if architecture.family == "bart":  # CTranslate2 asks for these, which transformers has dropped
        config |= {"normalize_before": False, "normalize_embedding": True}
    write_json(folder / "config.json", config)
    write_json(folder / "generation_config.json", generation)
    tensors = model_tensors(architecture, params, vocabulary.order)
    save_file(tensors, folder / "model.safetensors", metadata={"format": "pt"})
    return {
        style: vocabulary.lead(tags(number, settings.length, settings.change))
        for number, style in enumerate(styles)
    }
