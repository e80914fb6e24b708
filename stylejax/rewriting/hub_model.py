"""A Hugging Face checkpoint as an engine, with its generation settings."""

import logging
from pathlib import Path
from typing import Any

from jax.sharding import Mesh

from stylejax.data.symbols import PAD
from stylejax.hub.files import checkpoint_folder, read_config
from stylejax.hub.seq2seq import read_model
from stylejax.hub.vocabulary import HubVocabulary
from stylejax.models.families import make_model
from stylejax.models.pretrained import PretrainedArchitecture
from stylejax.rewriting.neural import NeuralEngine, SearchSettings
from stylejax.rewriting.profile import TextProfile
from stylejax.runtime.mesh import placed
from stylejax.search.rules import Rules

logger = logging.getLogger(__name__)

CLASSES = {
    "bart": "BartForConditionalGeneration",
    "marian": "MarianMTModel",
    "t5": "T5ForConditionalGeneration",
    "mt5": "MT5ForConditionalGeneration",
}
# Settings that have one name and one meaning in `Rules` and in transformers.
RULES = ("min_length", "no_repeat_ngram_size", "repetition_penalty", "early_stopping")
_UNSUPPORTED = ("do_sample", "encoder_no_repeat_ngram_size", "diversity_penalty", "sequence_bias")
_LONGEST_PIECE = 600  # characters
_LENGTH_RATIO = 2.0  # English tokenizers spell other languages at length


def find_checkpoint(name: str | Path) -> Path:
    return checkpoint_folder(name, CLASSES)


def checkpoint_engine(folder: Path, prefix: str, precision: str, mesh: Mesh) -> NeuralEngine:
    config = read_config(folder)
    generation = read_config(folder, "generation_config.json") or config
    generation = {key: value for key, value in generation.items() if value is not None}
    start = generation.get("decoder_start_token_id", config.get("decoder_start_token_id"))
    vocabulary = HubVocabulary(folder).with_prefix(prefix)
    architecture, params = read_model(
        folder, config | {"decoder_start_token_id": start or 0}, vocabulary.order
    )
    settings = SearchSettings(
        beam=max(generation.get("num_beams", 1), SearchSettings.beam),
        length_penalty=generation.get("length_penalty", 1.0),
        length_ratio=_LENGTH_RATIO,
    )
    models, rules = (make_model(architecture),), _rules(generation, vocabulary, architecture.start)
    return NeuralEngine(
        models, (placed(params, mesh),), vocabulary, settings, rules, precision, mesh
    )


def checkpoint_profile(engine: NeuralEngine, prefix: str) -> TextProfile:
    """Translators have only seen single sentences, and drop all but one of several."""
    architecture = engine.models[0].architecture
    assert isinstance(architecture, PretrainedArchitecture)
    translates = architecture.family == "marian" or "translat" in prefix.lower()
    room = 2 * architecture.positions if architecture.family == "bart" else _LONGEST_PIECE
    longest = min(room, _LONGEST_PIECE)
    sentences = 1 if translates else longest
    return TextProfile("13a", longest, sentences, same_language=False, knows_wide_gaps=True)


def _rules(generation: dict[str, Any], vocabulary: HubVocabulary, start: int) -> Rules:
    bad_words = generation.get("bad_words_ids", [])
    ignored = [key for key in _UNSUPPORTED if generation.get(key)]
    if ignored := ignored + ["bad_words_ids"] * any(len(word) > 1 for word in bad_words):
        logger.warning("The checkpoint's %s has no effect here.", " and ".join(ignored))
    banned = [word[0] for word in bad_words if len(word) == 1]
    banned += generation.get("suppress_tokens", [])
    opening = generation.get("forced_bos_token_id")
    return Rules(
        banned=(PAD, *(vocabulary.ours[token] for token in banned)),
        opening=None if opening is None else vocabulary.ours[opening],
        start=start,
        **{key: generation[key] for key in RULES if generation.get(key, "never") != "never"},
    )
