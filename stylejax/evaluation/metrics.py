"""Corpus scores: BLEU, BLEU against the input, chrF, SARI, WER, PER and the learned metrics."""

import multiprocessing
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from stylejax.data.streams import chunked
from stylejax.data.words import detect_tokenize
from stylejax.errors import UserError
from stylejax.evaluation.learned import Judge, load_judges
from stylejax.evaluation.statistics import Mean, Metric, Summed, make_metrics, signature

METRICS = ("bleu", "bleu_io", "chrf", "sari", "wer", "per")
ERROR_RATES = ("wer", "per")
_BLOCK_SENTENCES = 1000
_MIN_BLOCKS_FOR_PROCESSES = 4
_REMEMBERED_OUTPUTS = 2**17

References = Sequence[Sequence[str]] | Sequence[str]
Counts = dict[str, np.ndarray]  # for each metric, a row of statistics for each sentence


class Evaluator:
    """Sources and their references, checked once, to score outputs against."""

    def __init__(
        self,
        sources: Sequence[str],
        references: References | None,
        lowercase: bool = False,
        tokenize: str | None = None,
        judges: Sequence[Judge] = (),
    ) -> None:
        self.sources = _sentences(sources, "sources")
        if not self.sources:
            raise UserError("There is nothing to score: the source has no lines.")
        if references is None and not judges:
            raise UserError("Give a reference, or an evaluator of meaning, grammar or style.")
        given = self.sources if references is None else references
        # An empty reference means that this sentence has fewer than the others.
        self.references = [
            [reference for reference in group if reference.strip()] or [""]
            for group in zip(*_reference_streams(given, len(self.sources)), strict=True)
        ]
        tokenize = tokenize or detect_tokenize(group[0] for group in self.references)
        counts = {0} if references is None else set(map(len, self.references))
        self.signature = signature(lowercase, tokenize, counts)
        self.signature += "".join(f"|{judge.criterion}:{judge.identity}" for judge in judges)
        self._settings = (lowercase, tokenize)
        self._metrics = make_metrics(*self._settings)
        self._judges = {judge.criterion: judge for judge in judges}
        self.names = (*(("bleu_io",) if references is None else METRICS), *self._judges)

    def metric(self, name: str) -> Summed:
        return Mean() if name in self._judges else self.counted_metric(name)

    def counted_metric(self, name: str) -> Metric:
        if name not in self._metrics:
            raise UserError(f"There is no metric {name!r}. Choose from: {', '.join(METRICS)}.")
        return self._metrics[name]

    def check(self, outputs: Sequence[str]) -> list[str]:
        outputs = _sentences(outputs, "outputs")
        if len(outputs) != len(self.sources):
            raise UserError(
                f"There are {len(self.sources)} sources but {len(outputs)} outputs. "
                "Give one output for each source."
            )
        return outputs

    def count(
        self, systems: Sequence[Sequence[str]], names: Sequence[str] = (), processes: int = 1
    ) -> list[Counts]:
        """The statistics of each system's outputs, by default for all the metrics."""
        checked, names = list(map(self.check, systems)), names or self.names
        counts = self._counted(checked, [n for n in names if n not in self._judges], processes)
        for name in filter(self._judges.__contains__, names):
            for own, outputs in zip(counts, checked, strict=True):
                own[name] = self._judged(self._judges[name], outputs)
        return counts

    def _judged(self, judge: Judge, outputs: list[str]) -> np.ndarray:
        groups = zip(self.sources, self.references, strict=True)
        scores = judge.judge([group if group[0] else [source] for source, group in groups], outputs)
        return np.stack([scores, np.ones_like(scores)], axis=1)

    def _counted(self, systems: list[list[str]], names: list[str], processes: int) -> list[Counts]:
        """Only a block's n-grams are ever in memory."""
        for name in names:
            self.metric(name)
        rows = zip(self.sources, self.references, *systems, strict=True)
        blocks = list(chunked(rows, _BLOCK_SENTENCES))
        count_block = partial(_count_block, names, *self._settings)
        if processes > 1 and len(blocks) >= _MIN_BLOCKS_FOR_PROCESSES:
            # Forking is not safe in a process that has started JAX's threads.
            with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn")) as pool:
                counted = list(pool.map(count_block, blocks))
        else:
            counted = list(map(count_block, blocks))
        joined = {name: np.concatenate([block[name] for block in counted]) for name in names}
        return [{name: joined[name][:, i] for name in names} for i in range(len(systems))]

    def scores(self, counts: Mapping[str, np.ndarray]) -> dict[str, Any]:
        scores = {name: self.metric(name).score(rows.sum(axis=0)) for name, rows in counts.items()}
        return {**scores, "signature": self.signature}

    def evaluate(self, outputs: Sequence[str], names: Sequence[str] = ()) -> dict[str, Any]:
        return self.scores(self.count([outputs], names)[0])


def evaluate(
    sources: Sequence[str],
    outputs: Sequence[str],
    references: References | None = None,
    lowercase: bool = False,
    tokenize: str | None = None,
    *,
    meaning: str | Path | None = None,
    grammar: str | Path | None = None,
    style: str | Path | None = None,
) -> dict[str, Any]:
    """Scores outputs: `bleu`, `bleu_io`, `chrf`, `sari`, `wer`, `per` and their `signature`.

    `references[k][i]` is reference k of source i; a flat list gives each source one. `tokenize`
    names a sacrebleu tokeniser. By default it is 13a, or char for scripts without spaces.

    `meaning`, `grammar` and `style` name trained evaluators, and each adds a score from 0 to 1.
    With one of them the references may be left out; meaning then compares with the sources.
    """
    judges = load_judges({"meaning": meaning, "grammar": grammar, "style": style})
    return Evaluator(sources, references, lowercase, tokenize, judges).evaluate(outputs)


def scorer(
    metric: str,
    sources: Sequence[str],
    references: References,
    lowercase: bool = False,
    tokenize: str | None = None,
) -> Callable[[list[str]], float]:
    """One metric as a quick function of the outputs. Higher is better: error rates are negated."""
    evaluator = Evaluator(sources, references, lowercase, tokenize)
    chosen = evaluator.counted_metric(metric)
    prepared = list(map(chosen.prepare, evaluator.sources, evaluator.references))
    sign = -1 if metric in ERROR_RATES else 1

    @lru_cache(_REMEMBERED_OUTPUTS)  # most outputs stay the same from one trial to the next
    def count(i: int, output: str) -> Sequence[int]:
        return chosen.count(output, prepared[i])

    def score(outputs: list[str]) -> float:
        rows = [count(i, output) for i, output in enumerate(evaluator.check(outputs))]
        return sign * chosen.score(np.sum(rows, axis=0))

    return score


def _count_block(names: Sequence[str], lowercase: bool, tokenize: str, rows: list[Any]) -> Counts:
    """For each metric, an array of [sentence, system, statistic]."""
    metrics = make_metrics(lowercase, tokenize)

    def count(metric: Metric, source: str, references: list[str], *outputs: str) -> list[Any]:
        prepared = metric.prepare(source, references)
        counts = {output: metric.count(output, prepared) for output in set(outputs)}
        return [counts[output] for output in outputs]

    return {
        name: np.array([count(metrics[name], *row) for row in rows], np.int32) for name in names
    }


def _sentences(texts: Iterable[Any], what: str) -> list[str]:
    if isinstance(texts, Iterable) and not isinstance(texts, str):
        sentences = list(texts)
        if all(isinstance(sentence, str) for sentence in sentences):
            return sentences
    raise UserError(f"Give the {what} as a list of strings, one for each sentence.")


def _reference_streams(references: References, length: int) -> list[list[str]]:
    given = [references] if isinstance(references, str) else list(references)
    is_flat = not isinstance(references, str) and all(isinstance(item, str) for item in given)
    streams = [_sentences(stream, "references") for stream in ([given] if is_flat else given)]
    for stream in streams:
        if len(stream) != length:
            fix = (
                "They look transposed: references[k][i] is reference k of source i."
                if len(streams) == length and not is_flat
                else "Give one reference for each source."
            )
            raise UserError(f"There are {length} sources but {len(stream)} references. {fix}")
    return streams
