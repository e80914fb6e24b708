"""Runs neural models on sentences: tokenise, batch in a few shapes, search, detokenise."""

import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh

from stylejax.data.controls import tags
from stylejax.data.tokens import padded
from stylejax.data.vocabulary import Vocabulary
from stylejax.models.interface import Params, Seq2Seq
from stylejax.rewriting.engine import Ranked, SearchOptions
from stylejax.rewriting.shapes import Shape, live_chunk, search_batches, search_threads
from stylejax.runtime.devices import is_heavy, search_dtype
from stylejax.runtime.memory import release_spare_memory
from stylejax.runtime.mesh import batch_devices, fetched, make_mesh, placed_batch
from stylejax.runtime.overlap import overlapped
from stylejax.search.batch import Dials, Plan, search_batch
from stylejax.search.beam import Hypotheses
from stylejax.search.rules import Rules

SPARE_TOKENS = 10  # an output may exceed `length_ratio` times its source by this much
_NATS_PER_STRENGTH = 3.0  # doubling the strength takes about 2 nats off the copy bonus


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
    return Rules(vocabulary.unwritable(), opening=next(iter(vocabulary.opening), None))


@dataclass(frozen=True)
class NeuralEngine:
    """One model, or an ensemble of several that share a vocabulary."""

    models: tuple[Seq2Seq, ...]
    params: tuple[Params, ...]
    vocabulary: Vocabulary
    settings: SearchSettings
    rules: Rules
    precision: str = "auto"
    mesh: Mesh = field(default_factory=partial(make_mesh, local=True))

    def with_settings(self, **changes: Any) -> "NeuralEngine":
        return replace(self, settings=replace(self.settings, **changes))

    def translate(
        self, sentences: Sequence[str], options: SearchOptions
    ) -> Iterator[tuple[int, Ranked]]:
        steering = tags(self.settings.style, self.settings.length, self.settings.change)
        sources = self.vocabulary.encode_sources(sentences, [steering] * len(sentences))
        beam = max(options.nbest, 1 if options.temperature else options.beam or self.settings.beam)
        dials = self.dials(options)
        # A large model on a CPU drops a beam that is `beam` times less probable than the best.
        may_prune = self.precision != "float32" and beam > 1 and not options.temperature
        if not (may_prune and is_heavy(self._width)):
            return self._ranked(sources, beam, dials, options)
        pruning = dials._replace(nbest=1, margin=math.log(beam))
        best = self._ranked(sources, beam, pruning, options)
        if options.nbest == 1:
            return best
        firsts = {index: ranked[0] for index, ranked in best}
        lists = self._ranked(sources, beam, dials, options)
        return ((index, _led_by(firsts[index], ranked)) for index, ranked in lists)

    def _ranked(
        self, sources: list[list[int]], beam: int, dials: Dials, options: SearchOptions
    ) -> Iterator[tuple[int, Ranked]]:
        dtype = search_dtype(self.precision, self._width, beam)
        params = self.params if dtype == "float32" else self._rounded_params
        models = tuple(model.clone(dtype=dtype) for model in self.models)

        def search(members: list[int], shape: Shape) -> Hypotheses:
            batch = self._batch([sources[i] for i in members], shape, options)
            chunk = live_chunk(shape.rows // devices * beam, self._width)
            plan = Plan(models, beam, self.cap(shape.length), self.rules, chunk)
            return search_batch(params, *batch, dials, plan=plan, mesh=self.mesh)

        lengths, devices = list(map(len, sources)), batch_devices(self.mesh)
        batches = list(search_batches(lengths, beam, self._width, devices))
        threads = search_threads(self._width) if self.mesh.size == 1 else 1
        for (members, _), found in zip(batches, overlapped(search, batches, threads), strict=True):
            yield from zip(members, self._texts(found, dials.nbest), strict=False)
            release_spare_memory()

    def _batch(self, sources: list[list[int]], shape: Shape, options: SearchOptions) -> tuple:
        tokens = padded(sources, *shape)
        caps = np.zeros(len(tokens), np.int32)
        caps[: len(sources)] = [self.cap(len(source)) for source in sources]
        # Seeded by its text, a sentence draws the same sample in any batch.
        seeds = np.zeros(len(tokens), np.uint32)
        if options.temperature:
            seeds[: len(sources)] = [zlib.crc32(f"{options.seed}{s}".encode()) for s in sources]
        return placed_batch((tokens, caps, seeds), self.mesh)

    def dials(self, options: SearchOptions) -> Dials:
        return Dials(
            bonus=self.settings.copy_bonus - _NATS_PER_STRENGTH * math.log(options.strength),
            alpha=float(self.settings.length_penalty),
            nbest=options.nbest,
            temperature=float(options.temperature) or None,
        )

    @property
    def _width(self) -> int:
        return self.models[0].architecture.width

    @cached_property
    def _rounded_params(self) -> tuple[Params, ...]:
        return rounded(self.params, "bfloat16")

    def cap(self, source_length: int) -> int:
        usual = int(self.settings.length_ratio * source_length)
        return max(usual, 2 * self.rules.min_length) + SPARE_TOKENS

    def _texts(self, found: Hypotheses, nbest: int) -> Iterator[Ranked]:
        tokens, scores = (array[:, :nbest] for array in fetched(found))
        texts = iter(self.vocabulary.decode(tokens.reshape(-1, tokens.shape[-1]).tolist()))
        for row in scores.tolist():
            distinct: dict[str, float] = {}  # two tokenisations can spell one text
            for score, text in zip(row, texts, strict=False):
                if score > -math.inf:
                    distinct.setdefault(text, score)
            yield list(distinct.items())


def _led_by(first: tuple[str, float], ranked: Ranked) -> Ranked:
    """So that a list starts with the output that is given alone."""
    return [first, *(each for each in ranked if each[0] != first[0] and each[1] <= first[1])]


@partial(jax.jit, static_argnames="dtype")
def rounded(params: Params, dtype: str) -> Params:
    """Rounds the matrices once, rather than in every step."""
    return jax.tree.map(lambda x: x.astype(dtype) if x.ndim == 2 else x, params)
