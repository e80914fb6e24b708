"""Stochastic finite-state transducers, inferred from pairs by GIATI."""

from stylejax.sfst.model import Transducer
from stylejax.sfst.settings import SfstSettings
from stylejax.sfst.train import train_transducer
from stylejax.sfst.tune import tune

__all__ = ["SfstSettings", "Transducer", "train_transducer", "tune"]
