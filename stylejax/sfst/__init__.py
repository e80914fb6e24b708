"""Stochastic finite-state transducers, inferred from pairs by GIATI."""

from stylejax.sfst.model import Transducer
from stylejax.sfst.openfst import export_openfst
from stylejax.sfst.settings import SfstSettings
from stylejax.sfst.statistics import corpus_statistics
from stylejax.sfst.train import train_transducer
from stylejax.sfst.tune import tune

__all__ = [
    "SfstSettings",
    "Transducer",
    "corpus_statistics",
    "export_openfst",
    "train_transducer",
    "tune",
]
