"""Writing a model in another tool's format."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from etils import epath

from stylejax.errors import UserError
from stylejax.rewriting.huggingface import export_huggingface
from stylejax.rewriting.model import Model
from stylejax.rewriting.neural import NeuralEngine
from stylejax.runtime.files import copy_files, is_bucket, listing, work_path
from stylejax.sfst.openfst import export_openfst

logger = logging.getLogger(__name__)


def export(path: str | Path, kind: str, out: str | Path, to: str | None = None) -> None:
    """`kind` is savedmodel, huggingface or openfst. A refusal leaves nothing in `out`."""
    if kind not in _WRITERS:
        raise UserError(f"There is no format {kind!r}. Choose one of {', '.join(_WRITERS)}.")
    folder = work_path(out)
    if listing(folder) if folder.is_dir() else folder.exists():
        raise UserError(f"{out} already holds something. Remove it, or choose another --out.")
    model = Model.load(path)
    model.style(to)  # refuses one that it does not write
    with _staged(folder) as scratch:
        _WRITERS[kind](model, scratch, to)


@contextmanager
def _staged(folder: epath.Path) -> Iterator[Path]:
    """A local folder to fill, whose files go to `folder` if all goes well."""
    existing = (each for each in (folder, *folder.parents) if each.exists())
    nearest = None if is_bucket(folder) else next(existing)  # on its disk, renaming is enough
    with tempfile.TemporaryDirectory(prefix=".export-", dir=nearest) as name:
        yield (scratch := Path(name))
        if is_bucket(folder):
            copy_files(scratch, folder)
        else:
            folder.mkdir(parents=True, exist_ok=True)
            for entry in list(scratch.iterdir()):
                entry.rename(folder / entry.name)


def _openfst(model: Model, folder: Path, to: str | None) -> None:
    if model.transducer is None:
        raise UserError("The model is not a transducer. Train one with --config=sfst.")
    export_openfst(model.transducer, folder)


def _huggingface(model: Model, folder: Path, to: str | None) -> None:
    for style, lead in export_huggingface(_network(model), list(model.profiles), folder).items():
        if lead:
            logger.info("To write %s, put %r before each source.", style, lead)


def _savedmodel(model: Model, folder: Path, to: str | None) -> None:
    engine = _network(model).with_settings(style=model.style(to))
    if not find_spec("tensorflow_text"):
        raise UserError('Run pip install ".[savedmodel]" in the stylejax checkout first.')
    from stylejax.rewriting.savedmodel import export_savedmodel  # slow to import

    export_savedmodel(engine, model.rewriter(to).profile.max_characters, folder)


def _network(model: Model) -> NeuralEngine:
    if model.network is None or model.transducer:
        raise UserError(
            "The model rewrites with a transducer. Export it with --format=openfst, or train a "
            "network with --config.search.fallback=false."
        )
    return model.network


_WRITERS = {"savedmodel": _savedmodel, "huggingface": _huggingface, "openfst": _openfst}
