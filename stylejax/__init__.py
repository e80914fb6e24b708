"""Text style transfer from a thousand example rewrites.

Names are imported when first used, so that `stylejax --help` and `evaluate` never load JAX.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from stylejax.errors import UserError

if TYPE_CHECKING:
    from stylejax.evaluation.learned import reranked
    from stylejax.evaluation.metrics import evaluate
    from stylejax.pipeline.config import load_config
    from stylejax.pipeline.sweep import Sweep
    from stylejax.pipeline.train import train
    from stylejax.rewriting.export import export
    from stylejax.rewriting.model import load
    from stylejax.rewriting.roundtrip import roundtrip
    from stylejax.rewriting.speech import load_speech
    from stylejax.runtime.hosts import join_hosts

__version__ = "0.1.0"
__all__ = [
    "Sweep",
    "UserError",
    "evaluate",
    "export",
    "join_hosts",
    "load",
    "load_config",
    "load_speech",
    "reranked",
    "roundtrip",
    "train",
]

_HOMES = {
    "Sweep": "pipeline.sweep",
    "evaluate": "evaluation.metrics",
    "export": "rewriting.export",
    "join_hosts": "runtime.hosts",
    "load": "rewriting.model",
    "load_config": "pipeline.config",
    "reranked": "evaluation.learned",
    "load_speech": "rewriting.speech",
    "roundtrip": "rewriting.roundtrip",
    "train": "pipeline.train",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'stylejax' has no attribute {name!r}")
    return getattr(import_module(f"stylejax.{_HOMES[name]}"), name)
