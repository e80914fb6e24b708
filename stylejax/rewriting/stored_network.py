"""A network's part of a saved model: its files, and its entries in the manifest."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from jax.sharding import Mesh

from stylejax.data.vocabulary import OwnVocabulary, Vocabulary
from stylejax.hub.vocabulary import HubVocabulary
from stylejax.models.attention import BlockDesign
from stylejax.models.families import PRETRAINED, make_model
from stylejax.models.interface import Architecture
from stylejax.models.pretrained import PretrainedArchitecture
from stylejax.rewriting.neural import NeuralEngine, SearchSettings, plain_rules
from stylejax.runtime.arrays import load_arrays, save_arrays
from stylejax.runtime.hosts import on_leader
from stylejax.runtime.mesh import placed


def is_from_hub(manifest: dict[str, Any]) -> bool:
    return manifest.get("architecture", {}).get("family") in PRETRAINED


def save_network(network: NeuralEngine, contents: Path) -> dict[str, Any]:
    (model,), (params,), vocabulary = network.models, network.params, network.vocabulary
    manifest = {"architecture": asdict(model.architecture), "search": asdict(network.settings)}
    save_arrays(contents / "weights", params)
    if isinstance(vocabulary, HubVocabulary):
        on_leader(partial(vocabulary.save, contents / "tokenizer"))
        return manifest | {"prefix": vocabulary.prefix}
    assert isinstance(vocabulary, OwnVocabulary)
    on_leader(partial((contents / "vocabulary.model").write_bytes, vocabulary.serialized))
    return manifest | {"moses": vocabulary.moses}


def load_network(
    manifest: dict[str, Any], contents: Path, precision: str, mesh: Mesh
) -> NeuralEngine:
    shape = manifest["architecture"]
    vocabulary: Vocabulary
    architecture: Architecture
    if is_from_hub(manifest):
        vocabulary = HubVocabulary(contents / "tokenizer").with_prefix(manifest["prefix"])
        architecture = PretrainedArchitecture(**shape | {"design": BlockDesign(**shape["design"])})
    else:
        vocabulary = OwnVocabulary((contents / "vocabulary.model").read_bytes(), manifest["moses"])
        architecture = Architecture(**shape)
    return NeuralEngine(
        models=(make_model(architecture),),
        params=(placed(load_arrays(contents / "weights"), mesh),),
        vocabulary=vocabulary,
        settings=SearchSettings(**manifest["search"]),
        rules=plain_rules(vocabulary),
        precision=precision,
        mesh=mesh,
    )
