"""transformers is the oracle."""

import json

import checkpoints
import numpy as np
import pytest
import torch
import toy

import stylejax
from stylejax.data.tokens import padded
from stylejax.errors import UserError
from stylejax.rewriting.engine import SearchOptions
from stylejax.rewriting.model import Model

LINES = toy.sentences(6, 1)


def searched(folder, lines, beam):
    """Without the text layer, and with one cap for all, as transformers has."""
    engine = Model.load(folder).network.with_settings(length_ratio=0.0)
    cap = engine.cap(0)
    return [ranked[0][0] for _, ranked in sorted(engine.translate(lines, SearchOptions(beam)))], cap


@pytest.mark.parametrize("kind", checkpoints.KINDS)
def test_tokens_logits_and_greedy_outputs_match(kind, tmp_path):
    folder = checkpoints.save(kind, tmp_path / kind)
    theirs, tokenizer = checkpoints.load(folder)
    engine = Model.load(folder).network
    (model,), (params,), vocabulary = engine.models, engine.params, engine.vocabulary
    lines, targets = [" ".join(LINES), *LINES], [*map(toy.styled, [*LINES, " ".join(LINES)])]
    batch = tokenizer(lines, text_target=targets, return_tensors="pt", padding=True)

    source = padded(vocabulary.encode_sources(lines, [()] * 7), *batch["input_ids"].shape)
    target = padded(vocabulary.encode(targets), *batch["labels"].shape)
    np.testing.assert_array_equal(vocabulary.order[source], batch["input_ids"])
    np.testing.assert_array_equal(vocabulary.order[target], batch["labels"])
    with torch.no_grad():
        expected = theirs(**batch).logits.numpy()[..., vocabulary.order]
    np.testing.assert_allclose(model.apply(params, source, target).logits, expected, atol=1e-3)

    outputs, cap = searched(folder, LINES, beam=1)
    options = {"max_new_tokens": cap, "forced_eos_token_id": tokenizer.eos_token_id}
    expected = checkpoints.generate(folder, LINES, min_length=engine.rules.shortest, **options)
    assert [output.strip() for output in outputs] == expected


@pytest.mark.parametrize(
    "settings",
    [
        {"no_repeat_ngram_size": 2, "min_length": 9},
        {"repetition_penalty": 1.8, "suppress_tokens": list(range(100, 300))},
        {
            "num_beams": 3,
            "no_repeat_ngram_size": 1,
            "repetition_penalty": 1.3,
            "length_penalty": 2.0,
        },
    ],
)
def test_the_generation_settings_are_followed(settings, tmp_path):
    folder = checkpoints.save("bart", tmp_path / "bart", **settings)
    outputs, cap = searched(folder, LINES, beam=settings.get("num_beams", 1))
    if "num_beams" not in settings:
        assert searched(folder, LINES[:1], beam=1)[0] == outputs[:1]  # which is drafted
    options = {"max_new_tokens": cap, "forced_eos_token_id": 2}
    expected = checkpoints.generate(folder, LINES, **options)
    same = [a.strip() == b for a, b in zip(outputs, expected, strict=True)]
    # At the cap, transformers' beams end for free, and ours pay for EOS.
    assert sum(same) >= (3 if "num_beams" in settings else len(LINES))


def test_a_prefix_goes_before_each_source(tmp_path):
    folder = checkpoints.save("marian", tmp_path / "marian")
    vocabulary = Model.load(folder, prefix=">>de<<").network.vocabulary
    (ours,) = vocabulary.encode_sources(LINES[:1], [()])
    theirs = checkpoints.load(folder)[1](">>de<< " + LINES[0])["input_ids"]
    assert vocabulary.order[ours].tolist() == theirs


def test_the_spelling_of_a_special_token_is_text(tmp_path):
    vocabulary = Model.load(checkpoints.save("bart", tmp_path / "bart")).network.vocabulary
    line = "a <s>struck</s> <pad> <mask> 🙂  東京"
    assert vocabulary.decode(vocabulary.encode([line])) == [line]


def test_what_is_not_a_supported_checkpoint_is_refused_by_name(tmp_path):
    folder = checkpoints.save("bart", tmp_path / "bart")
    config, weights = folder / "config.json", folder / "model.safetensors"
    original = json.loads(config.read_text())
    for change, message in (({"model_type": "gpt2"}, "gpt2"), ({"encoder_layers": 3}, "layers.2")):
        config.write_text(json.dumps(original | change))
        with pytest.raises(UserError, match=message):
            stylejax.load(folder)
    config.write_text(json.dumps(original))
    weights.write_bytes(weights.read_bytes()[:-100])
    with pytest.raises(UserError, match="not a whole file"):
        stylejax.load(folder)


class Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_a_pickle_runs_no_code(tmp_path):
    folder = checkpoints.save("marian", tmp_path / "marian")
    torch.save({"weight": Payload(tmp_path / "ran")}, folder / "pytorch_model.bin")
    with pytest.raises(UserError, match="weights alone"):
        stylejax.load(folder)
    assert not (tmp_path / "ran").exists()
