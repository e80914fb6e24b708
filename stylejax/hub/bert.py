"""A BERT, RoBERTa, XLM-RoBERTa or DistilBERT checkpoint: its weights, and how it reads text."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax

from stylejax.data.packing import Encoded, Packing
from stylejax.errors import UserError
from stylejax.hub.files import checkpoint_folder, read_config, read_tensors
from stylejax.hub.tokenizers import fast_tokenizer
from stylejax.hub.weights import from_tensors, without_prefix
from stylejax.models.attention import ACTIVATIONS, BlockDesign
from stylejax.models.bert import Bert, BertShape
from stylejax.models.interface import Params

_EMBEDDINGS = {
    r"^embedding\.": "embeddings.word_embeddings.",
    r"^positions": "embeddings.position_embeddings",
    r"^sides": "embeddings.token_type_embeddings",
    r"^embedding_norm": "embeddings.LayerNorm",
}
_BERT = _EMBEDDINGS | {
    r"^block_(\d+)": r"encoder.layer.\1",
    r"self_attention\.output": "attention.output.dense",
    r"self_attention": "attention.self",
    r"self_norm": "attention.output.LayerNorm",
    r"feed_forward_norm": "output.LayerNorm",
    r"expand": "intermediate.dense",
    r"contract": "output.dense",
}
_DISTILBERT = _EMBEDDINGS | {
    r"^block_(\d+)": r"transformer.layer.\1",
    r"self_attention\.(q|k|v|out)\w+": r"attention.\1_lin",
    r"self_norm": "sa_layer_norm",
    r"feed_forward_norm": "output_layer_norm",
    r"expand": "ffn.lin1",
    r"contract": "ffn.lin2",
}
_NAMES = {"bert": _BERT, "roberta": _BERT, "xlm-roberta": _BERT, "distilbert": _DISTILBERT}
_DISTILBERT_KEYS = {
    "dim": "hidden_size",
    "n_heads": "num_attention_heads",
    "n_layers": "num_hidden_layers",
    "hidden_dim": "intermediate_size",
    "activation": "hidden_act",
}


def find_bert(name: str | Path) -> Path:
    return checkpoint_folder(name, _NAMES)


def read_bert(folder: Path) -> tuple[BertShape, Params]:
    config = read_config(folder)
    kind = config["model_type"]
    try:
        shape = _shape(folder, config)
    except KeyError as error:
        raise UserError(f"The config.json of {folder} lacks {error}. Copy it again.") from None
    shapes = jax.eval_shape(Bert(shape).init, jax.random.key(0), Packing([], 1, []).rows([], 1))
    tensors = without_prefix(read_tensors(folder), f"{kind.removeprefix('xlm-')}.")
    return shape, from_tensors(shapes["params"], tensors, _NAMES[kind])


def _shape(folder: Path, config: dict[str, Any]) -> BertShape:
    kind = config["model_type"]
    if kind == "distilbert":
        config = config | {ours: config[theirs] for theirs, ours in _DISTILBERT_KEYS.items()}
    is_absolute = config.get("position_embedding_type", "absolute") == "absolute"
    if not is_absolute or config["hidden_act"] not in ACTIVATIONS:
        raise UserError(
            f"{folder} has relative positions or an unknown activation. Choose a checkpoint with "
            f"absolute positions and one of {', '.join(ACTIVATIONS)}."
        )
    return BertShape(
        design=BlockDesign(
            width=config["hidden_size"],
            heads=config["num_attention_heads"],
            hidden=config["intermediate_size"],
            activation=config["hidden_act"],
            post_norm=True,
            epsilon=config.get("layer_norm_eps", 1e-12),
        ),
        layers=config["num_hidden_layers"],
        vocabulary_size=config["vocab_size"],
        positions=config["max_position_embeddings"],
        first_position=config.get("pad_token_id", 1) + 1 if "roberta" in kind else 0,
        sides=0 if kind == "distilbert" else config.get("type_vocab_size", 2),
    )


class BertTokens:
    """Writes `[CLS] a [SEP] b [SEP]`, or `<s> a </s> </s> b </s>`, as the vocabulary has it."""

    def __init__(self, folder: Path) -> None:
        self._tokenizer = fast_tokenizer(folder)
        for marks in (["[CLS]", "[SEP]"], ["<s>", "</s>", "</s>"]):
            ids = [i for i in map(self._tokenizer.token_to_id, marks) if i is not None]
            if len(ids) == len(marks):
                self._start, self._end, *self._second_start = ids
                return
        raise UserError(f"The tokenizer of {folder} has no [CLS] or <s>. Copy the model's own.")

    def save(self, folder: Path) -> None:
        (folder / "tokenizer.json").write_bytes(self._tokenizer.to_str().encode())

    def encode(self, texts: Sequence[str], length: int) -> list[Encoded]:
        """One text or a pair. What exceeds `length` comes in parts, each with its share of both."""
        sides = [self._tokenizer.encode(text, add_special_tokens=False).ids for text in texts]
        room = length - len(self._marked(*([] for _ in sides)).tokens)
        count = 1
        while sum(-(-len(side) // count) for side in sides) > room:
            count += 1
        return [
            self._marked(*(x[len(x) * i // count : len(x) * (i + 1) // count] for x in sides))
            for i in range(count)
        ]

    def _marked(self, first: list[int], second: list[int] | None = None) -> Encoded:
        tokens = [self._start, *first, self._end]
        rest = [] if second is None else [*self._second_start, *second, self._end]
        return Encoded(tokens + rest, len(tokens))
