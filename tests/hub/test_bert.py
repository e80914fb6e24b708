import json

import encoders
import jax
import numpy as np
import pytest
import torch
import toy

from stylejax.data.packing import Packing
from stylejax.errors import UserError
from stylejax.hub.bert import BertTokens, find_bert, read_bert
from stylejax.models.bert import Bert


@pytest.mark.parametrize("kind", encoders.KINDS)
def test_packed_texts_have_the_tokens_and_hidden_states_of_transformers(kind, tmp_path):
    folder = find_bert(encoders.save(kind, tmp_path / kind))
    lines = toy.sentences(5, 1)
    texts = [(lines[0],), (lines[1], lines[2]), (lines[3].upper(),), (lines[4], lines[0])]
    encoded = [BertTokens(folder).encode(text, 64)[0] for text in texts]
    packing = Packing(encoded, 64, range(len(texts)))
    assert len(packing) < len(texts)
    rows = packing.rows(range(len(packing)), len(texts))
    shape, params = read_bert(folder)
    hidden = np.asarray(jax.jit(Bert(shape).apply)({"params": params}, rows))

    model, tokenizer = encoders.load(kind, folder)
    for i, text in enumerate(texts):
        inputs = tokenizer(*text, return_tensors="pt", return_token_type_ids=kind == "bert")
        assert encoded[i].tokens == inputs["input_ids"][0].tolist()
        with torch.no_grad():
            expected = model(**inputs).last_hidden_state[0].numpy()
        np.testing.assert_allclose(hidden[rows.texts == i + 1], expected, atol=1e-3)


@pytest.mark.parametrize("words", [(0, 0), (2, 3), (3, 3), (100, 1), (57, 131), (200,)])
def test_a_long_text_comes_in_parts_that_fit_and_lose_nothing(words, tmp_path):
    toy.write_lines(tmp_path / "vocab.txt", ["[UNK]", "[CLS]", "[SEP]", "cat", "dog"])
    texts = [f"{word} " * count for word, count in zip(("cat", "dog"), words, strict=False)]
    parts = BertTokens(tmp_path).encode(texts, 8)
    assert max(len(part.tokens) for part in parts) <= 8
    assert sum(part.tokens[: part.first_side].count(3) for part in parts) == words[0]
    assert sum(part.tokens[part.first_side :].count(4) for part in parts) == sum(words[1:])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model_type": "xlnet"}, "architecture 'xlnet'"),
        ({"position_embedding_type": "relative_key"}, "relative positions"),
        ({"num_hidden_layers": 3}, r"encoder\.layer\.2\..* is missing"),
    ],
)
def test_an_encoder_that_would_be_misread_is_refused(change, message, tmp_path):
    config = encoders.save("bert", tmp_path / "bert") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(UserError, match=message):
        read_bert(find_bert(config.parent))
