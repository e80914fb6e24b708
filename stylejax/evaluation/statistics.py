"""Each metric as counts for a sentence, which add up over a corpus, and a score of their sum.

That one form serves corpus scores, tuning, and the bootstrap.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from rapidfuzz.distance import Levenshtein
from sacrebleu.metrics import BLEU, CHRF

from stylejax.errors import UserError
from stylejax.evaluation.sari import SariSentence, sari_score

_FOR_UNSPACED_SCRIPTS = ("char", "zh", "ja-mecab")


class Summed(Protocol):
    def score(self, totals: np.ndarray) -> float: ...


class Mean:
    """Of a value for each sentence, which comes with a count of 1."""

    def score(self, totals: np.ndarray) -> float:
        return float(totals[0] / totals[1])


class Metric(Summed, Protocol):
    def prepare(self, source: str, references: Sequence[str]) -> Any:
        """All that can be worked out before the output is known."""

    def count(self, output: str, prepared: Any) -> Sequence[int]: ...


class SacrebleuMetric:
    """BLEU or chrF. sacrebleu has no public interface to the statistics of a sentence."""

    def __init__(self, metric: BLEU | CHRF) -> None:
        self._metric = metric

    def prepare(self, source: str, references: Sequence[str]) -> Any:
        return self._metric._extract_reference_info(
            [self._metric._preprocess_segment(reference) for reference in references]
        )

    def count(self, output: str, prepared: Any) -> Sequence[int]:
        segment = self._metric._preprocess_segment(output)
        return self._metric._compute_segment_statistics(segment, prepared)

    def score(self, totals: np.ndarray) -> float:
        # Rounding puts a perfect BLEU a hair above 100.
        return min(self._metric._compute_score_from_stats(totals.tolist()).score, 100.0)


class InputBleu(SacrebleuMetric):
    """BLEU against the source: 100 for an output that changes nothing."""

    def prepare(self, source: str, references: Sequence[str]) -> Any:
        return super().prepare(source, [source])


class Sari:
    def __init__(self, bleu: BLEU) -> None:
        self._tokenizer = bleu.tokenizer

    def prepare(self, source: str, references: Sequence[str]) -> SariSentence:
        return SariSentence(self._tokens(source), [self._tokens(text) for text in references])

    def count(self, output: str, prepared: SariSentence) -> Sequence[int]:
        return prepared.statistics(self._tokens(output))

    def score(self, totals: np.ndarray) -> float:
        return sari_score(totals)

    def _tokens(self, text: str) -> list[str]:
        return self._tokenizer(text.lower()).split()


class WordErrorRate:
    """Edits for each word of the nearest reference."""

    def __init__(self, bleu: BLEU) -> None:
        self._preprocess = bleu._preprocess_segment

    def prepare(self, source: str, references: Sequence[str]) -> list[list[str]]:
        return [self._preprocess(reference).split() for reference in references]

    def count(self, output: str, prepared: list[list[str]]) -> Sequence[int]:
        tokens = self._preprocess(output).split()
        return min((self._errors(tokens, reference), len(reference)) for reference in prepared)

    def score(self, totals: np.ndarray) -> float:
        errors, length = totals.tolist()
        return 100 * errors / max(length, 1)

    def _errors(self, output: list[str], reference: list[str]) -> int:
        return Levenshtein.distance(output, reference)


class PositionIndependentErrorRate(WordErrorRate):
    def _errors(self, output: list[str], reference: list[str]) -> int:
        return max(len(output), len(reference)) - (Counter(output) & Counter(reference)).total()


def make_metrics(lowercase: bool, tokenize: str) -> dict[str, Metric]:
    bleu = _bleu(lowercase, tokenize)
    word_level = _bleu(lowercase, _unless_unspaced("none", tokenize))
    return {
        "bleu": SacrebleuMetric(bleu),
        "bleu_io": InputBleu(bleu),
        "chrf": SacrebleuMetric(CHRF(lowercase=lowercase)),
        "sari": Sari(_bleu(True, _unless_unspaced("13a", tokenize))),
        "wer": WordErrorRate(word_level),
        "per": PositionIndependentErrorRate(word_level),
    }


def signature(lowercase: bool, tokenize: str, reference_counts: set[int]) -> str:
    """sacrebleu's signature for BLEU, and the settings of the other metrics."""
    bleu = _bleu(lowercase, tokenize)
    bleu.num_refs = min(reference_counts) if len(reference_counts) == 1 else -1  # "var"
    return (
        f"{bleu.get_signature()}|chrf:chrF2"
        f"|sari:easse-corpus-lc-{_unless_unspaced('13a', tokenize)}"
        f"|wer:{_unless_unspaced('whitespace', tokenize)}"
    )


def _unless_unspaced(usual: str, tokenize: str) -> str:
    """SARI and the error rates have their own tokens, but those assume spaces between words."""
    return tokenize if tokenize in _FOR_UNSPACED_SCRIPTS else usual


def _bleu(lowercase: bool, tokenize: str) -> BLEU:
    if tokenize not in BLEU.TOKENIZERS:
        names = ", ".join(BLEU.TOKENIZERS)
        raise UserError(f"There is no tokeniser {tokenize!r}. Choose from: {names}.")
    try:
        return BLEU(lowercase=lowercase, tokenize=tokenize)
    except (ImportError, OSError, RuntimeError) as error:  # some need a package or a download
        reason = " ".join(str(error).split())
        raise UserError(f"Cannot load the tokeniser {tokenize!r}; try char. {reason}") from None
