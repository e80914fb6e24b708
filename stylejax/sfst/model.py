"""A trained transducer: raw text in, raw text out."""

import json
import math
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Bool, Float, Int

from stylejax.errors import UserError
from stylejax.runtime.arrays import load_arrays, save_arrays
from stylejax.runtime.hosts import on_leader
from stylejax.sfst.arcs import ArcTable, arc_table, scramble
from stylejax.sfst.corpus import Corpus, run_offsets
from stylejax.sfst.features import FEATURES
from stylejax.sfst.reorder import NO_REORDERING, new_order
from stylejax.sfst.settings import FILE_SETTINGS, WIDEST_BEAM, SfstSettings
from stylejax.sfst.smooth import Automaton
from stylejax.sfst.tokens import COPY, END, RESPELLED, Tokenizer
from stylejax.sfst.unknown import respell, word_class
from stylejax.sfst.viterbi import Shape, best_paths

_BLOCK = 4096  # sentences searched at once, which bounds the memory of back-pointers

Hypothesis = tuple[str, float]
_NO_BIGRAMS = np.zeros((0, 3), np.int32)


class Symbols(NamedTuple):
    """The extended symbols."""

    word: Int[np.ndarray, " symbols"]
    closes: Bool[np.ndarray, " symbols"]
    features: Float[np.ndarray, "symbols features"]


class Input(NamedTuple):
    """Sentences as the transducer reads them."""

    sentences: Sequence[str]
    tokens: Corpus
    words: Int[np.ndarray, " tokens"]  # an unknown token is its class


@dataclass(frozen=True, eq=False)
class Transducer:
    settings: SfstSettings
    tokenize: str
    common_words: list[str]  # see Tokenizer
    endings: dict[str, str]  # how unknown words are respelled
    words: list[str]  # the paper's input alphabet
    outputs: list[list[str]]  # the target tokens of each extended symbol
    symbols: Symbols
    automaton: Automaton
    phrases: list[list[list[str]]]  # the source's inventory and the target's
    reordering: Float[np.ndarray, " features"]
    weights: dict[str, float]
    statistics: dict[str, Any] = field(default_factory=dict)
    # For speech: itself without pre-ordering if it has any, and an n-gram of its source.
    spoken: "Transducer | None" = None
    source_ngram: "Transducer | None" = None
    source_counts: dict[str, int] = field(default_factory=dict)
    # Two places in `source_counts`, and how often the second is spoken after the first.
    source_bigrams: Int[np.ndarray, "bigram 3"] = field(default_factory=lambda: _NO_BIGRAMS)
    closing_marks: dict[str, str] = field(default_factory=dict)

    def translate(
        self,
        sentences: Sequence[str],
        beam: int | None = None,
        nbest: int = 1,
        strength: float = 1.0,
        temperature: float = 0.0,
        seed: int = 0,
    ) -> list[list[Hypothesis]]:
        """For each sentence, up to `nbest` distinct (text, score per source token), best first."""
        if not 0 < strength < math.inf or nbest < 1:
            raise UserError("The strength must be above 0, and nbest at least 1.")
        if beam is not None and not 1 <= beam <= WIDEST_BEAM:
            raise UserError(f"A transducer's beam must be from 1 to {WIDEST_BEAM}, not {beam}.")
        weights = dict(self.weights)
        weights["changed_words"] -= math.log(strength)
        table = self.table if strength == 1 else self.reweighted_table(weights)
        shape = Shape(beam or self.settings.beam, sample=temperature > 0)
        results = []
        for start in range(0, len(sentences), _BLOCK):
            block = self.encode(sentences[start : start + _BLOCK])
            found = self.search(block, table, shape, temperature, seed)
            if nbest > 1:
                wide = shape._replace(
                    beam=min(shape.beam + 4 * nbest, WIDEST_BEAM), alternatives=True
                )
                others = self.search(block, table, wide, temperature, seed)
                found = [_ranked(f[0], o)[:nbest] for f, o in zip(found, others, strict=True)]
            results += found
        return results

    def encode(self, sentences: Sequence[str]) -> Input:
        tokens = Corpus.of(self.tokenizer.split_all(sentences))
        tokens = tokens.permuted(new_order(tokens, self.reordering))
        return Input(sentences, tokens, self.read(tokens.vocabulary)[tokens.ids])

    def read(self, tokens: Sequence[str]) -> Int[np.ndarray, " tokens"]:
        """Each token's place in the input alphabet. An unknown one takes that of its class."""
        index = self._word_index
        ids = [index[t if t in index else word_class(t, self.endings)] for t in tokens]
        return np.array(ids, np.int32)

    def search(
        self, block: Input, table: ArcTable, shape: Shape, temperature: float = 0.0, seed: int = 0
    ) -> list[list[Hypothesis]]:
        noise = _noise(block, seed) if shape.sample else None
        symbols, costs = best_paths(
            table, block.words, shape, self.settings.threshold, temperature, noise
        )
        scores = -costs / (block.tokens.ends - block.tokens.starts + 1)
        texts = [self.write(block, path) for path in symbols]
        return [
            [hypothesis for hypothesis in zip(*row, strict=True) if hypothesis[1] > -math.inf]
            for row in zip(zip(*texts, strict=True), scores.T.tolist(), strict=True)
        ]

    def write(self, block: Input, symbols: Int[np.ndarray, " tokens"]) -> list[str]:
        """The text that the symbols write. A sentence of which nothing is left stays as it was."""
        spelled, copies = self._spelled
        pieces = spelled[symbols]
        for position in np.flatnonzero(copies[symbols]):
            token = block.tokens.vocabulary[block.tokens.ids[position]]
            pieces[position] = (
                pieces[position]
                .replace(COPY, token)
                .replace(RESPELLED, respell(token, self.endings))
            )
        pieces[block.tokens.ends] = END
        texts = self.tokenizer.restore("".join(pieces.tolist())).split(END)
        return [text.strip() or line for text, line in zip(texts, block.sentences, strict=False)]

    def symbol_costs(self, weights: dict[str, float]) -> Float[np.ndarray, " symbols"]:
        return self.symbols.features @ np.array([weights[name] for name in FEATURES], np.float32)

    @property
    def table(self) -> ArcTable:
        return self._sorted_arcs[0]

    def reweighted_table(self, weights: dict[str, float]) -> ArcTable:
        """New costs on the arcs in their present order, which takes no sorting or compiling."""
        table, order = self._sorted_arcs
        added = self.symbol_costs(weights)[np.asarray(table.symbol)]
        return table._replace(cost=jax.device_put(self.automaton.arc_cost[order] + added))

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer(self.tokenize, self.common_words)

    @cached_property
    def _sorted_arcs(self) -> tuple[ArcTable, Int[np.ndarray, " arcs"]]:
        costs = self.symbol_costs(self.weights)
        return arc_table(self.automaton, self.symbols.word, self.symbols.closes, costs)

    @cached_property
    def _word_index(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.words)}

    @cached_property
    def _spelled(self) -> tuple[np.ndarray, Bool[np.ndarray, " symbols"]]:
        texts = [self.tokenizer.spell(output) for output in self.outputs]
        return np.array(texts, object), np.array(
            [COPY in text or RESPELLED in text for text in texts]
        )

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        values = {f.name: getattr(self, f.name) for f in fields(self)}
        arrays = {name: values.pop(name)._asdict() for name in _ARRAYS}
        for name in _MAYBE_EMPTY:
            if len(array := values.pop(name)):  # Orbax stores no empty arrays
                arrays[name] = array
        for name in _COMPANIONS:
            if companion := values.pop(name):
                companion.save(folder / name)
        save_arrays(folder / "arrays", arrays)
        # Only training reads these files, and their folders are the user's own business.
        names = {key: Path(getattr(self.settings, key)).name for key in FILE_SETTINGS}
        values["settings"] = asdict(self.settings) | names
        on_leader(lambda: (folder / "transducer.json").write_text(json.dumps(values)))

    @classmethod
    def load(cls, folder: Path) -> "Transducer":
        try:
            values = json.loads((folder / "transducer.json").read_text())
            values["settings"] = SfstSettings(**values["settings"])
            arrays = load_arrays(folder / "arrays")
            values |= {name: arrays.get(name, empty) for name, empty in _MAYBE_EMPTY.items()}
            values |= {
                name: cls.load(folder / name) for name in _COMPANIONS if (folder / name).exists()
            }
            return cls(**values, **{name: kind(**arrays[name]) for name, kind in _ARRAYS.items()})
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise UserError(
                f"{folder} holds no readable transducer ({error}). Copy it again, or retrain."
            ) from error


_ARRAYS: dict[str, Any] = {"symbols": Symbols, "automaton": Automaton}
_MAYBE_EMPTY = {"reordering": NO_REORDERING, "source_bigrams": _NO_BIGRAMS}
_COMPANIONS = ("spoken", "source_ngram")


def _noise(block: Input, seed: int) -> np.ndarray:
    """Random bits for each token that depend on its sentence and the seed, but not on the batch."""
    keys = [zlib.crc32(f"{seed} {line}".encode(errors="replace")) for line in block.sentences]
    positions = run_offsets(np.roll(block.words == 0, 1))
    return scramble(np.array(keys)[block.tokens.sentence], positions)


def _ranked(first: Hypothesis, others: Sequence[Hypothesis]) -> list[Hypothesis]:
    """The plain search decides the first line, so that it does not depend on `nbest`."""
    scores = dict([first])
    for text, score in sorted(others, key=lambda hypothesis: -hypothesis[1]):
        if score <= first[1]:
            scores.setdefault(text, score)
    return list(scores.items())
