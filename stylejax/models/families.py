"""The neural values of `model.family`, and the families that only come from a checkpoint."""

from stylejax.models.conv import Convolutional
from stylejax.models.interface import Architecture, Seq2Seq
from stylejax.models.lstm import LSTM
from stylejax.models.pretrained import T5, Bart, Marian
from stylejax.models.transformer import Transformer

FAMILIES: dict[str, type[Seq2Seq]] = {
    "transformer": Transformer,
    "lstm": LSTM,
    "conv": Convolutional,
}
PRETRAINED: dict[str, type[Seq2Seq]] = {"bart": Bart, "marian": Marian, "t5": T5}


def make_model(architecture: Architecture, dtype: str = "float32") -> Seq2Seq:
    return (FAMILIES | PRETRAINED)[architecture.family](architecture, dtype=dtype)
