"""transformers is the oracle."""

import json

import numpy as np
import pytest
import spoken

from stylejax import UserError
from stylejax.hub.wav2vec2 import load_acoustic_model

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

LARGE = {"feat_extract_norm": "layer", "do_stable_layer_norm": True, "conv_bias": True}


@pytest.mark.parametrize("layout", [{}, LARGE | {"num_conv_pos_embeddings": 5}])
def test_log_probabilities_match_whatever_the_padding(tmp_path, layout):
    oracle, acoustic = spoken.save_wav2vec2(tmp_path, **layout), load_acoustic_model(tmp_path)
    extractor, rng = transformers.Wav2Vec2FeatureExtractor(), np.random.default_rng(0)
    for length in (700, 9_001, 1 << 14):  # all are padded to the last
        samples = rng.normal(0.05, 0.1, length).astype(np.float32)
        inputs = extractor(samples, sampling_rate=16_000, return_tensors="pt").input_values
        expected = oracle(inputs).logits[0].log_softmax(-1).detach().numpy()
        np.testing.assert_allclose(acoustic.emissions(samples), expected, atol=1e-3)
    assert acoustic.emissions(samples[:100]).shape == (0, len(spoken.LABELS))


def test_the_tokenizer_names_the_blank_and_the_delimiter(tmp_path):
    spoken.save_wav2vec2(tmp_path)
    (tmp_path / "vocab.json").write_text(json.dumps({"a": 0, "_": 1, "[UNK]": 2, "[PAD]": 3}))
    tokenizer = {"pad_token": {"content": "[PAD]"}, "word_delimiter_token": "_"}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(tokenizer))
    alphabet = load_acoustic_model(tmp_path).alphabet
    assert (alphabet.blank, alphabet.delimiter, alphabet.letters) == (3, 1, {"a": 0})


def test_checkpoints_that_cannot_serve_are_refused(tmp_path):
    spoken.save_wav2vec2(tmp_path)
    (tmp_path / "vocab.json").unlink()
    with pytest.raises(UserError, match="fine-tuned with CTC"):
        load_acoustic_model(tmp_path)
    spoken.save_wav2vec2(tmp_path, add_adapter=True)
    with pytest.raises(UserError, match="adapter"):
        load_acoustic_model(tmp_path)
