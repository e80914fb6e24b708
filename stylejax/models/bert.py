"""BERT and its relatives with a regression head, over rows that each hold several texts."""

from dataclasses import dataclass

import flax.linen as nn
import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float

from stylejax.data.packing import Rows
from stylejax.models.attention import Block, BlockDesign, mask_bias
from stylejax.models.interface import Params
from stylejax.models.layers import Dense, Dropout, Embedding

_HEAD_INIT = nn.initializers.normal(0.01)
_MIDDLE_SCORE = 0.5


@dataclass(frozen=True)
class BertShape:
    design: BlockDesign
    layers: int
    vocabulary_size: int
    positions: int
    first_position: int  # RoBERTa counts on from its padding token's id
    sides: int  # embeddings that tell a pair's two texts apart: 2 in BERT, none in DistilBERT


class Bert(nn.Module):
    shape: BertShape
    dtype: str = "float32"
    dropout: float = 0.0
    inner_dropout: float = 0.0

    @nn.compact
    def __call__(self, rows: Rows) -> Float[Array, "row length width"]:
        shape, width = self.shape, self.shape.design.width
        positions = jnp.asarray(rows.positions) + shape.first_position
        x = Embedding(shape.vocabulary_size, width, name="embedding")(jnp.asarray(rows.tokens))
        x += Embedding(shape.positions, width, name="positions")(positions)
        if shape.sides:
            sides = jnp.minimum(rows.sides, shape.sides - 1)
            x += Embedding(shape.sides, width, name="sides")(sides)
        x = Dropout(self.dropout)(nn.LayerNorm(shape.design.epsilon, name="embedding_norm")(x))
        bias = mask_bias(_same_text(rows)[:, None])
        settings = shape.design, self.dropout, self.inner_dropout, self.dtype
        for i in range(shape.layers):
            x, _ = Block(*settings, name=f"block_{i}")(x, bias)
        return x


class Regressor(nn.Module):
    """A linear function of a text's mean hidden state. Each of its tokens holds the result."""

    bert: Bert

    def setup(self) -> None:
        self.head = Dense(1, "float32", _HEAD_INIT)

    def __call__(self, rows: Rows) -> Float[Array, "row length"]:
        scores, same_text = self.head(self.bert(rows)).swapaxes(1, 2), _same_text(rows)
        return _MIDDLE_SCORE + (scores * same_text).sum(axis=2) / same_text.sum(axis=2)


def regressor_params(shape: BertShape, bert: Params, key: Array) -> Params:
    """A new head on a pretrained encoder."""
    head = {"kernel": _HEAD_INIT(key, (shape.design.width, 1)), "bias": jnp.zeros(1)}
    return {"params": {"bert": bert, "head": head}}


def _same_text(rows: Rows) -> Bool[Array, "row length length"]:
    texts = jnp.asarray(rows.texts)
    return texts[:, :, None] == texts[:, None, :]
