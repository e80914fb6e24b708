"""The values of `model.family`, other than the transducer."""

from stylejax.models.conv import Convolutional
from stylejax.models.interface import Seq2Seq
from stylejax.models.lstm import LSTM
from stylejax.models.transformer import Transformer

FAMILIES: dict[str, type[Seq2Seq]] = {
    "transformer": Transformer,
    "lstm": LSTM,
    "conv": Convolutional,
}
