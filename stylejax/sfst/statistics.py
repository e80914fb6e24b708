"""The paper's Table 1: the size and difficulty of a corpus, in a transducer's units."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from stylejax.data.words import words
from stylejax.sfst.corpus import Corpus
from stylejax.sfst.label import Segments
from stylejax.sfst.model import Transducer
from stylejax.sfst.phrases import longest_matches
from stylejax.sfst.smooth import ROOT, smooth

Pairs = tuple[Sequence[str], Sequence[str]]  # the sources and the targets
Sentences = Sequence[Sequence[str]]


def corpus_statistics(
    transducer: Transducer, train: Pairs, test: Pairs | None = None
) -> dict[str, Any]:
    """Counts for `train` and `test`, each with a `source` and a `target` side.

    Units are lower-cased words, or the longest matches among the transducer's phrases.
    """

    def units(pairs: Pairs, side: int) -> list[list[str]]:
        tokens = (words(line.lower(), transducer.tokenize) for line in pairs[side])
        return longest_matches(tokens, transducer.phrases[side])

    seen_pairs = set(zip(*train, strict=True))
    table: dict[str, Any] = {"train": {"pairs": len(train[0]), "different_pairs": len(seen_pairs)}}
    if test and test[0]:
        seen_sources = set(train[0])
        unseen = sum(source not in seen_sources for source in test[0])
        table["test"] = {"pairs": len(test[0]), "training_independent": unseen}
    for side, name in enumerate(("source", "target")):
        known = units(train, side)
        counts = Counter(unit for sentence in known for unit in sentence)
        table["train"][name] = _sizes(known) | {
            "vocabulary": len(counts),
            "singletons": sum(count == 1 for count in counts.values()),
        }
        if test and test[0]:
            new = units(test, side)
            table["test"][name] = _sizes(new) | {
                "oov": len(set().union(*new) - counts.keys()),
                "perplexity": perplexity(known, new),
            }
    return table


def _sizes(sentences: Sentences) -> dict[str, float]:
    return {
        "different_sentences": len(set(map(tuple, sentences))),
        "mean_length": sum(map(len, sentences)) / len(sentences),
    }


def perplexity(train: Sentences, test: Sentences, order: int = 3) -> float:
    """Of a Kneser-Ney n-gram, over the known units and the ends of sentences."""
    known = Corpus.of(train)
    new = Corpus.of(test, known.vocabulary)
    every, nothing = np.ones(len(known.ids), bool), np.zeros(0, np.int64)
    # Segments of one word and no output: each symbol is numbered as its word is.
    segments = Segments(known.ids, every, nothing, nothing, nothing.reshape(2, 0), ~every)
    model = smooth(segments, order)
    keys = model.arc_state.astype(np.int64) * len(new.vocabulary) + model.arc_symbol

    position, total = new.starts, 0.0
    state = np.full(len(position), model.initial, np.int64)
    while len(position):  # in each turn a sentence takes an arc, backs off or skips a unit
        word = new.ids[position]
        wanted = state * len(new.vocabulary) + word
        arc = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        found, unknown = keys[arc] == wanted, word >= len(known.vocabulary)
        total += np.where(found, model.arc_cost[arc], model.backoff_cost[state])[~unknown].sum()
        lower = np.where(unknown, ROOT, model.backoff_state[state])
        state = np.where(found, model.arc_next[arc], lower).astype(np.int64)
        going_on = ~(found & (word == 0))
        position, state = (position + (found | unknown))[going_on], state[going_on]
    return float(np.exp(total / (new.ids < len(known.vocabulary)).sum()))
