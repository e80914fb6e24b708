"""Runs neural models on sentences: tokenise, batch in a few shapes, search, detokenise."""

import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import jax
import numpy as np
from jax import Array
from jax.sharding import Mesh
from jaxtyping import Float, Int, UInt32

from stylejax.data.controls import tags
from stylejax.data.tokens import padded
from stylejax.data.vocabulary import Vocabulary
from stylejax.models.interface import Params, Seq2Seq
from stylejax.models.transformer import Transformer
from stylejax.rewriting.engine import SearchOptions
from stylejax.runtime.devices import search_dtype
from stylejax.runtime.mesh import batch_devices, batch_sharding, make_mesh
from stylejax.search.beam import Hypotheses, search
from stylejax.search.decoder import ensemble, model_decoder, with_copy_bonus
from stylejax.search.draft import drafted_greedy
from stylejax.search.rules import Rules

SPARE_TOKENS = 10  # an output may exceed `length_ratio` times its source by this much
_NATS_PER_STRENGTH = 3.0  # doubling the strength takes about 2 nats off the copy bonus
_SHORTEST = 16


@dataclass(frozen=True)
class SearchSettings:
    """Saved with a model."""

    beam: int = 5
    length_penalty: float = 1.0
    copy_bonus: float = 0.0
    length_ratio: float = 2.0
    # What the tags ask for. The last two are None for a model that was trained without them.
    style: int = 0
    length: float | None = None
    change: float | None = None


def plain_rules(vocabulary: Vocabulary) -> Rules:
    """Those of every model that was trained here, whatever it started from."""
    return Rules(vocabulary.unwritable(), *vocabulary.opening)


@dataclass(frozen=True)
class NeuralEngine:
    """One model, or an ensemble of several that share a vocabulary."""

    models: tuple[Seq2Seq, ...]
    params: tuple[Params, ...]
    vocabulary: Vocabulary
    settings: SearchSettings
    rules: Rules
    precision: str = "auto"
    mesh: Mesh = field(default_factory=make_mesh)

    def with_settings(self, **changes: Any) -> "NeuralEngine":
        return replace(self, settings=replace(self.settings, **changes))

    def translate(
        self, sentences: Sequence[str], options: SearchOptions
    ) -> list[list[tuple[str, float]]]:
        steering = tags(self.settings.style, self.settings.length, self.settings.change)
        sources = self.vocabulary.encode_sources(sentences, [steering] * len(sentences))
        beam = max(options.nbest, 1 if options.temperature else options.beam or self.settings.beam)
        # JAX returns at once, so the device searches on while earlier batches are detokenised.
        pending = [
            (members, self._search([sources[i] for i in members], shape, beam, options))
            for members, shape in self._batches([len(source) for source in sources], beam)
        ]
        results: list[list[tuple[str, float]]] = [[] for _ in sentences]
        for members, found in pending:
            for index, ranked in zip(members, self._texts(found, options.nbest), strict=False):
                results[index] = ranked
        return results

    def _batches(
        self, lengths: list[int], beam: int
    ) -> Iterator[tuple[list[int], tuple[int, int]]]:
        """Sentences of like length, longest first, and the shape to pad them to.

        Lengths are powers of two, with smaller batches only for an input of few sentences.
        """
        devices = batch_devices(self.mesh)
        tokens = 4096 if jax.default_backend() == "cpu" else 65_536
        order = np.argsort(lengths, kind="stable")[::-1].tolist()
        first = 0
        while first < len(order):
            length = max(_SHORTEST, 1 << (lengths[order[first]] - 1).bit_length())
            rows = devices * max(1, tokens // (length * beam))
            sizes = (devices, devices * max(1, rows // devices // 8))
            rows = next((size for size in sizes if len(order) <= size), rows)
            yield order[first : first + rows], (rows, length)
            first += rows

    def _search(
        self, sources: list[list[int]], shape: tuple[int, int], beam: int, options: SearchOptions
    ) -> Hypotheses:
        tokens = padded(sources, *shape)
        caps = np.zeros(len(tokens), np.int32)
        caps[: len(sources)] = [self._cap(len(source)) for source in sources]
        # Seeded by its text, a sentence draws the same sample in any batch.
        seeds = np.zeros(len(tokens), np.uint32)
        if options.temperature:
            seeds[: len(sources)] = [zlib.crc32(f"{options.seed}{s}".encode()) for s in sources]
        dtype = search_dtype(self.precision, self.models[0].architecture.width, beam)
        return search_batch(
            self.params if dtype == "float32" else self._rounded_params,
            *jax.device_put((tokens, caps, seeds), batch_sharding(self.mesh)),
            bonus=self.settings.copy_bonus - _NATS_PER_STRENGTH * math.log(options.strength),
            alpha=float(self.settings.length_penalty),
            nbest=options.nbest,
            temperature=float(options.temperature) or None,
            models=tuple(model.clone(dtype=dtype) for model in self.models),
            beam=beam,
            steps=self._cap(shape[1]),
            rules=self.rules,
        )

    @cached_property
    def _rounded_params(self) -> tuple[Params, ...]:
        return rounded(self.params, "bfloat16")

    def _cap(self, source_length: int) -> int:
        usual = int(self.settings.length_ratio * source_length)
        return max(usual, 2 * self.rules.min_length) + SPARE_TOKENS

    def _texts(self, found: Hypotheses, nbest: int) -> Iterator[list[tuple[str, float]]]:
        tokens, scores = (np.asarray(array)[:, :nbest] for array in found)
        texts = iter(self.vocabulary.decode(tokens.reshape(-1, tokens.shape[-1]).tolist()))
        for row in scores.tolist():
            distinct: dict[str, float] = {}  # two tokenisations can spell one text
            for score, text in zip(row, texts, strict=False):
                if score > -math.inf:
                    distinct.setdefault(text, score)
            yield list(distinct.items())


@partial(jax.jit, static_argnames=("models", "beam", "steps", "rules"))
def search_batch(
    params: tuple[Params, ...],
    source: Int[Array, "batch source"],
    caps: Int[Array, " batch"],
    seeds: UInt32[Array, " batch"],
    *,
    bonus: Float[Array, ""],
    alpha: Float[Array, ""],
    nbest: Int[Array, ""],
    temperature: Float[Array, ""] | None,
    models: tuple[Seq2Seq, ...],
    beam: int,
    steps: int,
    rules: Rules,
) -> Hypotheses:
    is_lone_greedy = (len(source), len(models), beam) == (1, 1, 1) and temperature is None
    if is_lone_greedy and isinstance(models[0], Transformer):
        return drafted_greedy(
            models[0],
            params[0],
            source,
            caps[0],
            steps=steps,
            bonus=bonus,
            alpha=alpha,
            rules=rules,
        )
    members = [
        model_decoder(model, weights, source, beam, steps)
        for model, weights in zip(models, params, strict=True)
    ]
    decoder = with_copy_bonus(ensemble(members), source, beam, bonus)
    sampling = None if temperature is None else (jax.vmap(jax.random.key)(seeds), temperature)
    return search(
        decoder,
        caps,
        beam=beam,
        steps=steps,
        alpha=alpha,
        nbest=nbest,
        rules=rules,
        sampling=sampling,
    )


@partial(jax.jit, static_argnames="dtype")
def rounded(params: Params, dtype: str) -> Params:
    """Rounds the matrices once, rather than in every step."""
    return jax.tree.map(lambda x: x.astype(dtype) if x.ndim == 2 else x, params)
