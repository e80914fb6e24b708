"""A learned metric: texts in, scores from 0 to 1 out. Saving it, and loading it."""

from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax import Array
from jax.sharding import Mesh
from jaxtyping import Float, Int

from stylejax.data.packing import Encoded, Packing, Rows
from stylejax.data.ratings import Texts
from stylejax.data.streams import chunked
from stylejax.errors import UserError
from stylejax.hub.bert import BertTokens
from stylejax.models.attention import BlockDesign
from stylejax.models.bert import Bert, BertShape, Regressor
from stylejax.models.interface import Params
from stylejax.runtime import devices
from stylejax.runtime.arrays import load_arrays, save_arrays
from stylejax.runtime.hosts import on_leader
from stylejax.runtime.mesh import batch_devices, fetched, make_mesh, placed, placed_batch
from stylejax.runtime.saved import open_model, save_model

_ROWS_PER_DEVICE = 8


@dataclass(frozen=True)
class LearnedMetric:
    identity: str  # a digest of all that went into it
    criterion: str
    model: Regressor
    params: Params
    tokens: BertTokens
    length: int  # the most tokens that it reads at once
    mesh: Mesh

    def parts(self, texts: Texts) -> tuple[list[Encoded], Int[np.ndarray, " part"]]:
        """What the encoder reads, and the index of the text that each part is from."""
        split = [self.tokens.encode(each, self.length) for each in texts]
        owners = np.repeat(np.arange(len(split)), list(map(len, split)))
        return [part for parts in split for part in parts], owners

    def scores(self, texts: Texts) -> list[float]:
        """A text that is too long to read at once gets the mean of its parts."""
        distinct = list(dict.fromkeys(texts))
        if not distinct:
            return []
        parts, owners = self.parts(distinct)
        means = np.bincount(owners, self._predict(parts).clip(0, 1)) / np.bincount(owners)
        return list(map(dict(zip(distinct, means.tolist(), strict=True)).__getitem__, texts))

    def _predict(self, parts: list[Encoded]) -> Float[np.ndarray, " part"]:
        packing = Packing(parts, self.length, range(len(parts)))
        count = _ROWS_PER_DEVICE * batch_devices(self.mesh)
        predictions = np.zeros(1 + len(parts))  # the first is that of padding
        for chosen in chunked(range(len(packing)), count):
            rows = packing.rows(chosen, count)
            scores = _apply(self.model, self.params, placed_batch(rows, self.mesh))
            predictions[np.asarray(rows.texts)] = fetched(scores)
        return predictions[1:]

    def save(self, folder: Path) -> None:
        def write(contents: Path) -> dict[str, Any]:
            save_arrays(contents / "weights", self.params)
            on_leader(lambda: self.tokens.save(contents))
            plain = {name: getattr(self, name) for name in ("identity", "criterion", "length")}
            return plain | {"shape": asdict(self.model.bert.shape)}

        save_model(folder, write)

    @classmethod
    def load(
        cls, path: str | Path, criterion: str | None = None, precision: str = "auto"
    ) -> "LearnedMetric":
        manifest, contents = open_metric(path, criterion)
        devices.prepare()
        shape, mesh = manifest["shape"], make_mesh(local=True)
        shape = BertShape(**shape | {"design": BlockDesign(**shape["design"])})
        return cls(
            manifest["identity"],
            manifest["criterion"],
            Regressor(Bert(shape, devices.training_dtype(precision))),
            placed(load_arrays(contents / "weights"), mesh),
            BertTokens(contents),
            manifest["length"],
            mesh,
        )


def open_metric(path: str | Path, criterion: str | None = None) -> tuple[dict[str, Any], Path]:
    """As `open_model`, but refuses a rewriter, and a metric of another criterion."""
    manifest, contents = open_model(path)
    if "criterion" not in manifest:
        raise UserError(
            f"{path} is a rewriter, not an evaluator. Train one with "
            f"`stylejax train --config=evaluator:{criterion or 'style'}`."
        )
    if criterion not in (None, own := manifest["criterion"]):
        raise UserError(f"{path} judges {own}, not {criterion}. Give it as the {own} evaluator.")
    return manifest, contents


@partial(jax.jit, static_argnums=0)
def _apply(model: Regressor, params: Params, rows: Rows) -> Float[Array, "row length"]:
    return model.apply(params, rows)  # type: ignore[return-value]
