"""SARI (Xu et al. 2016) in the corpus variant of EASSE, which published scores use.

It rewards the n-grams that an output rightly adds to, keeps from and deletes from its source.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

_ORDERS = range(1, 5)
_OPERATIONS = ("add", "keep", "delete")


class SariSentence:
    """A tokenised source and its references, ready to judge any number of outputs."""

    def __init__(self, source: Sequence[str], references: Sequence[Sequence[str]]) -> None:
        # References are pooled, so the source and the output count once for each of them.
        self._weight = len(references)
        self._source = [_ngrams([source], n) for n in _ORDERS]
        self._references = [_ngrams(references, n) for n in _ORDERS]

    def statistics(self, output: Sequence[str]) -> list[int]:
        """For each order and operation, how many n-grams are correct, proposed and wanted."""
        counts: list[int] = []
        for n, source, references in zip(_ORDERS, self._source, self._references, strict=True):
            written = _ngrams([output], n)
            added, to_add = written.keys() - source.keys(), references.keys() - source.keys()
            kept = to_keep = rightly_kept = 0
            for ngram, count in source.items():
                by_output = min(count, written.get(ngram, 0)) * self._weight
                by_references = min(count * self._weight, references.get(ngram, 0))
                kept += by_output
                to_keep += by_references
                rightly_kept += min(by_output, by_references)
            # What is not kept is deleted.
            total = source.total() * self._weight
            rightly_deleted = total - kept - to_keep + rightly_kept
            counts += (len(added & to_add), len(added), len(to_add))
            counts += (rightly_kept, kept, to_keep)
            counts += (rightly_deleted, total - kept, total - to_keep)
        return counts


def sari_score(totals: np.ndarray) -> float:
    """The mean F1, in percent, of statistics that were summed over a corpus."""
    correct, proposed, wanted = totals.reshape(len(_ORDERS) * len(_OPERATIONS), 3).T
    return 100 * float(np.mean(2 * correct / np.maximum(proposed + wanted, 1)))


def _ngrams(sentences: Sequence[Sequence[str]], n: int) -> Counter[tuple[str, ...]]:
    counts: Counter[tuple[str, ...]] = Counter()
    for tokens in sentences:
        counts.update(zip(*(tokens[i:] for i in range(n)), strict=False))
    return counts
