"""A trained model of any kind: saving it, loading it, and making a rewriter of it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

import jax

from stylejax.data.vocabulary import Vocabulary
from stylejax.errors import UserError
from stylejax.models.families import FAMILIES
from stylejax.models.interface import Architecture
from stylejax.rewriting.engine import SearchOptions
from stylejax.rewriting.neural import NeuralEngine, SearchSettings
from stylejax.rewriting.profile import TextProfile
from stylejax.rewriting.rewriter import Rewriter
from stylejax.runtime import devices
from stylejax.runtime.arrays import load_arrays, save_arrays
from stylejax.runtime.mesh import make_mesh, state_shardings
from stylejax.runtime.saved import open_model, save_model
from stylejax.sfst.model import Transducer


@dataclass(frozen=True)
class TransducerEngine:
    transducer: Transducer

    def translate(
        self, sentences: Sequence[str], options: SearchOptions
    ) -> list[list[tuple[str, float]]]:
        return self.transducer.translate(sentences, **asdict(options))


@dataclass(frozen=True)
class Model:
    """One with both parts rewrites by its transducer, which did better on dev. Its network is
    still what `init` starts from and what joins an ensemble."""

    identity: str  # a digest of all that went into it
    source: str
    target: str
    profile: TextProfile
    network: NeuralEngine | None = None
    transducer: Transducer | None = None

    def rewriter(self) -> Rewriter:
        engine = TransducerEngine(self.transducer) if self.transducer else self.network
        assert engine is not None
        return Rewriter(engine, self.profile)

    def save(self, folder: Path) -> None:
        manifest: dict[str, Any] = {
            "identity": self.identity,
            "source": self.source,
            "target": self.target,
        }
        if self.network:
            (model,) = self.network.models
            manifest["architecture"] = asdict(model.architecture)
            manifest["search"] = asdict(self.network.settings)
        manifest |= {"transducer": bool(self.transducer), "profile": self.profile.to_json()}

        def write(contents: Path) -> None:
            if self.network:
                (contents / "vocabulary.model").write_bytes(self.network.vocabulary.serialized)
                save_arrays(contents / "weights", self.network.params[0])
            if self.transducer:
                self.transducer.save(contents / "transducer")

        save_model(folder, manifest, write)

    @classmethod
    def load(cls, path: str | Path, precision: str = "auto") -> "Model":
        manifest, contents = open_model(path)
        devices.prepare()
        network = _load_network(manifest, contents, precision) if "search" in manifest else None
        transducer = Transducer.load(contents / "transducer") if manifest["transducer"] else None
        profile = TextProfile.from_json(manifest["profile"])
        names = (manifest[name] for name in ("identity", "source", "target"))
        return cls(*names, profile=profile, network=network, transducer=transducer)


def load(*paths: str | Path, to: str | None = None, precision: str = "auto") -> Rewriter:
    """Opens a work directory, or the `model` folder from one. Several form an ensemble.

    `to` is the style that you expect the model to write.
    """
    if not paths:
        raise UserError("Give the work directory of at least one model.")
    models = [Model.load(path, precision) for path in paths]
    for path, model in zip(paths, models, strict=True):
        if to is not None and to.casefold() != model.target.casefold():
            raise UserError(f"{path} writes {model.target!r}, not {to!r}. Leave out --to.")
    if len(models) == 1:
        return models[0].rewriter()
    return Rewriter(_ensemble(paths, models), models[0].profile)


def _load_network(manifest: dict[str, Any], contents: Path, precision: str) -> NeuralEngine:
    architecture, mesh = Architecture(**manifest["architecture"]), make_mesh()
    params = load_arrays(contents / "weights")
    return NeuralEngine(
        models=(
            FAMILIES[architecture.family](architecture, dtype=devices.search_dtype(precision)),
        ),
        params=(jax.device_put(params, state_shardings(params, mesh)),),
        vocabulary=Vocabulary((contents / "vocabulary.model").read_bytes()),
        settings=SearchSettings(**manifest["search"]),
        mesh=mesh,
    )


def _ensemble(paths: Sequence[str | Path], models: Sequence[Model]) -> NeuralEngine:
    members: list[NeuralEngine] = []
    for path, model in zip(paths, models, strict=True):
        if model.network is None:
            raise UserError(f"{path} is a transducer. Only neural models form an ensemble.")
        members.append(model.network)
        if model.network.vocabulary.pieces() != members[0].vocabulary.pieces():
            raise UserError(
                f"{path} has another vocabulary than {paths[0]}. Train the members of an ensemble "
                "on the same data, or from the same --config.init."
            )
    settings = [member.settings for member in members]
    return replace(
        members[0],
        models=tuple(member.models[0] for member in members),
        params=tuple(member.params[0] for member in members),
        settings=SearchSettings(
            beam=max(each.beam for each in settings),
            length_penalty=fmean(each.length_penalty for each in settings),
            copy_bonus=fmean(each.copy_bonus for each in settings),
            length_ratio=max(each.length_ratio for each in settings),
        ),
    )
