"""A trained model of any kind: saving it, loading it, and making a rewriter of it."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from jax.sharding import Mesh

from stylejax.errors import UserError
from stylejax.hub.files import checkpoint_identity
from stylejax.rewriting.engine import Ranked, SearchOptions
from stylejax.rewriting.hub_model import checkpoint_engine, checkpoint_profile, find_checkpoint
from stylejax.rewriting.neural import NeuralEngine
from stylejax.rewriting.profile import TextProfile
from stylejax.rewriting.rewriter import Rewriter
from stylejax.rewriting.stored_network import is_from_hub, load_network, save_network
from stylejax.runtime import devices
from stylejax.runtime.mesh import make_mesh
from stylejax.runtime.saved import open_model, save_model, saved_folder
from stylejax.sfst.model import Transducer


@dataclass(frozen=True)
class TransducerEngine:
    transducer: Transducer

    def translate(
        self, sentences: Sequence[str], options: SearchOptions
    ) -> Iterable[tuple[int, Ranked]]:
        return enumerate(self.transducer.translate(sentences, **asdict(options)))


@dataclass(frozen=True)
class Model:
    """One with both parts rewrites by its transducer, which did better on dev. Its network is
    still what `init` starts from and what joins an ensemble."""

    identity: str  # a digest of all that went into it
    source: str
    profiles: dict[str, TextProfile]  # by the styles that it writes, the default first
    network: NeuralEngine | None = None
    transducer: Transducer | None = None

    @property
    def target(self) -> str:
        return next(iter(self.profiles))

    def style(self, to: str | None) -> int:
        styles = [name.casefold() for name in self.profiles]
        if to is not None and to.casefold() not in styles:
            raise UserError(f"The model writes {' or '.join(self.profiles)}, not {to!r}.")
        return 0 if to is None else styles.index(to.casefold())

    def rewriter(self, to: str | None = None) -> Rewriter:
        style = self.style(to)
        profile = list(self.profiles.values())[style]
        if self.transducer:
            return Rewriter(TransducerEngine(self.transducer), profile)
        assert self.network
        return Rewriter(self.network.with_settings(style=style), profile)

    def save(self, folder: Path) -> None:
        manifest: dict[str, Any] = {"identity": self.identity, "source": self.source}
        manifest["transducer"] = bool(self.transducer)
        manifest["profiles"] = {name: each.to_json() for name, each in self.profiles.items()}

        def write(contents: Path) -> dict[str, Any]:
            if self.transducer:
                self.transducer.save(contents / "transducer")
            return manifest | (save_network(self.network, contents) if self.network else {})

        save_model(folder, write)

    @classmethod
    def load(
        cls, path: str | Path, precision: str = "auto", prefix: str = "", mesh: Mesh | None = None
    ) -> "Model":
        """A saved model, a Hugging Face model id, or a folder in that format."""
        devices.prepare()
        mesh = mesh or make_mesh(local=True)
        if not saved_folder(path):
            folder = find_checkpoint(path)
            engine = checkpoint_engine(folder, prefix, precision, mesh)
            profiles = {"target": checkpoint_profile(engine, prefix)}
            return cls(f"{checkpoint_identity(folder)} {prefix}", "source", profiles, engine)
        manifest, contents = _open_rewriter(path)
        if prefix and prefix.strip() != manifest.get("prefix"):
            raise UserError(
                f"{path} was not trained with that prefix, and adds its own. Leave the prefix out."
            )
        has_network = "architecture" in manifest
        network = load_network(manifest, contents, precision, mesh) if has_network else None
        transducer = Transducer.load(contents / "transducer") if manifest["transducer"] else None
        profiles = {
            name: TextProfile.from_json(each) for name, each in manifest["profiles"].items()
        }
        return cls(manifest["identity"], manifest["source"], profiles, network, transducer)


def check_model(path: str | Path) -> None:
    """Refuses what `Model.load` would not find, without loading it."""
    _open_rewriter(path) if saved_folder(path) else find_checkpoint(path)


def _open_rewriter(path: str | Path) -> tuple[dict[str, Any], Path]:
    manifest, contents = open_model(path)
    if criterion := manifest.get("criterion"):
        raise UserError(
            f"{path} is an evaluator, which scores text and cannot rewrite it. Give it to "
            f"`evaluate --{criterion}` or `rewrite --rerank`."
        )
    return manifest, contents


def is_pretrained(path: str | Path) -> bool:
    """Whether it is a hub model, or was trained from one."""
    return not saved_folder(path) or is_from_hub(open_model(path)[0])


def load(
    *paths: str | Path,
    to: str | None = None,
    length: float | None = None,
    change: float | None = None,
    prefix: str = "",
    precision: str = "auto",
) -> Rewriter:
    """Opens a work directory, the `model` folder from one, a Hugging Face model id, or a folder
    in that format. Several form an ensemble. `prefix` is a hub model's task or language code.

    `to` chooses among the styles that a model writes. One trained with `data.control` follows
    `length` (the output's over the input's) and `change` (the share of characters to edit).
    """
    if not paths:
        raise UserError("Give the work directory of at least one model.")
    models = [Model.load(path, precision, prefix) for path in paths]
    model = models[0]
    if len(models) > 1:
        model = replace(model, network=_ensemble(paths, models), transducer=None)
    if asked := {k: v for k, v in {"length": length, "change": change}.items() if v is not None}:
        if not model.network or model.network.settings.length is None:
            raise UserError("Only a model trained with data.control=true takes length or change.")
        model = replace(model, network=model.network.with_settings(**asked), transducer=None)
    return model.rewriter(to)


def _ensemble(paths: Sequence[str | Path], models: Sequence[Model]) -> NeuralEngine:
    members: list[NeuralEngine] = []
    for path, model in zip(paths, models, strict=True):
        if model.network is None:
            raise UserError(f"{path} is a transducer. Only neural models form an ensemble.")
        members.append(model.network)
        controlled = {member.settings.length is not None for member in members}
        if list(model.profiles) != list(models[0].profiles) or len(controlled) > 1:
            raise UserError(
                f"{path} and {paths[0]} differ in their target styles or in data.control. "
                "Leave one out."
            )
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
        settings=replace(
            settings[0],
            beam=max(each.beam for each in settings),
            length_penalty=fmean(each.length_penalty for each in settings),
            copy_bonus=fmean(each.copy_bonus for each in settings),
            length_ratio=max(each.length_ratio for each in settings),
        ),
    )
