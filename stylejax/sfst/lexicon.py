"""The paper's transcriptions: a transducer's input tokens as a tree of acoustic labels."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Bool, Int

from stylejax.data.spelling import NO_LABEL, Alphabet, Spelling
from stylejax.errors import UserError
from stylejax.sfst.arcs import ArcTable, arc_table, cuckoo_table
from stylejax.sfst.ctc import BETWEEN_WORDS, IN_UNKNOWN_WORD, Tree
from stylejax.sfst.look_ahead import look_ahead
from stylejax.sfst.model import Transducer
from stylejax.sfst.readings import FIRST_WORD, NOTHING, SENTENCE_END, SILENT, UNHEARD, UNKNOWN_WORD
from stylejax.sfst.smooth import ROOT
from stylejax.sfst.tokens import END, bare
from stylejax.sfst.unknown import CLASSES, LETTERED_CLASSES, word_class

_AFTER_UNKNOWN_WORD = 2  # the node behind its delimiter
_MARKS = {END: SENTENCE_END} | dict.fromkeys(CLASSES, UNHEARD)
_MARKS |= dict.fromkeys(LETTERED_CLASSES, UNKNOWN_WORD)


class Lexicon(NamedTuple):
    table: ArcTable  # on spoken words
    tree: Tree
    rare_words: dict[int, str]  # by node: training words that the transducer reads as unknown


def build_lexicon(
    transducer: Transducer, alphabet: Alphabet, pronunciations: Mapping[str, str]
) -> Lexicon:
    # Characters are tokens in scripts without spaces, and nothing need come between them.
    delimiter = NO_LABEL if transducer.tokenize == "char" else alphabet.delimiter
    speller = replace(alphabet, delimiter=delimiter)
    counts = transducer.source_counts
    spellings = {token: speller.pronounce(bare(token), pronunciations) for token in counts}
    words, spoken = _spoken_words(transducer.words, spellings)

    known = set(transducer.words)
    forgotten = {token: count for token, count in counts.items() if token not in known}
    rare = {spellings[token]: token for token in forgotten if spellings[token] not in spoken}
    rare.pop((), None)
    singletons = {token: 1 for token, count in counts.items() if count == 1}
    # The unknown classes have the forgotten words' counts. But new words are about as frequent as
    # those seen once (Good-Turing), and as often names.
    counted, expected = (_by_class(transducer, tokens) for tokens in (forgotten, singletons))
    unseen_cost = math.log(sum(counted.values()) / sum(expected.values()))
    word_costs = np.zeros(len(words), np.float32)
    for index in counted:
        word_costs[index] = math.log(counted[index] / expected[index]) - unseen_cost
    symbols = transducer.symbols
    costs = transducer.symbol_costs(transducer.weights) + word_costs[symbols.word]
    # A bonus on what nobody speaks would pay for a row of full stops after every word.
    costs = np.where(_soundless(transducer, words[symbols.word] == SILENT), costs.clip(0), costs)
    table, _ = arc_table(transducer.automaton, words[symbols.word], symbols.closes, costs)

    entries = {spelling: (word, 0.0) for spelling, word in spoken.items()}
    entries |= dict.fromkeys(rare, (UNKNOWN_WORD, math.log(sum(counted.values()))))
    listed, repeats = transducer.source_bigrams[:, :2], transducer.source_bigrams[:, 2]
    bigrams = words[transducer.read(list(counts))][listed.repeat(repeats, axis=0)]
    bigrams = bigrams[(bigrams != SILENT).all(axis=1)]
    tree, nodes = _tree(entries, unseen_cost, bigrams, alphabet, delimiter)
    return Lexicon(table, tree, {nodes[spelling]: word for spelling, word in rare.items()})


def _spoken_words(
    tokens: Sequence[str], spellings: Mapping[str, Spelling]
) -> tuple[Int[np.ndarray, " tokens"], dict[Spelling, int]]:
    """The spoken word of each token, and of each spelling."""
    spoken: dict[Spelling, int] = {}
    words, unspelled = [], []
    for token in tokens:
        if token in _MARKS:
            words.append(_MARKS[token])
        elif spellings[token]:
            words.append(spoken.setdefault(spellings[token], FIRST_WORD + len(spoken)))
        elif any(map(str.isalnum, bare(token))):
            words.append(UNHEARD)
            unspelled.append(bare(token))
        else:
            words.append(SILENT)
    if len(unspelled) > len(spoken):
        raise UserError(
            f"The acoustic model cannot spell most of the source words, such as {unspelled[0]!r}. "
            "Choose an acoustic model for that language, or give pronunciations."
        )
    return np.array(words, np.int32), spoken


def _soundless(
    transducer: Transducer, is_silent: Bool[np.ndarray, " symbols"]
) -> Bool[np.ndarray, " symbols"]:
    """The symbols whose segment has read nothing but silent tokens."""
    automaton, found = transducer.automaton, np.zeros_like(is_silent)
    states = np.array([ROOT])
    while len(states):
        arcs = np.isin(automaton.arc_state, states) & is_silent[automaton.arc_symbol]
        found[automaton.arc_symbol[arcs]] = True
        states = automaton.arc_next[arcs & ~transducer.symbols.closes[automaton.arc_symbol]]
    return found


def _by_class(transducer: Transducer, counts: Mapping[str, int]) -> dict[int, int]:
    """Occurrences of each class that can be heard, plus one, by its place in the input alphabet."""
    totals = Counter(LETTERED_CLASSES)
    for token, count in counts.items():
        totals[word_class(token, transducer.endings)] += count
    return {transducer.words.index(name): totals[name] for name in LETTERED_CLASSES}


def _tree(
    entries: Mapping[Spelling, tuple[int, float]],
    unseen_cost: float,
    bigrams: Int[np.ndarray, "tokens 2"],
    alphabet: Alphabet,
    delimiter: int,
) -> tuple[Tree, dict[Spelling, int]]:
    """From each spelling's word and cost. Also returns the node at which each ends."""
    starts = dict.fromkeys(s[:size] for s in entries for size in range(1, len(s) + 1))
    nodes = {(): BETWEEN_WORDS} | {s: n for n, s in enumerate(starts, _AFTER_UNKNOWN_WORD + 1)}
    branches = [(nodes[start[:-1]], start[-1], nodes[start], 1) for start in starts]
    branches.append((BETWEEN_WORDS, alphabet.delimiter, BETWEEN_WORDS, 1))
    branches.append((IN_UNKNOWN_WORD, delimiter, _AFTER_UNKNOWN_WORD, 1))

    size = _AFTER_UNKNOWN_WORD + 1 + len(starts)
    word, word_cost = np.full(size, NOTHING, np.int32), np.zeros(size, np.float32)
    ends = {nodes[spelling]: entry for spelling, entry in entries.items()}
    unknown_end = IN_UNKNOWN_WORD if delimiter == NO_LABEL else _AFTER_UNKNOWN_WORD
    ends[unknown_end] = UNKNOWN_WORD, unseen_cost
    word[list(ends)], word_cost[list(ends)] = zip(*ends.values(), strict=True)

    rows, parent = np.array(branches, np.int32), np.zeros(size, int)
    parent[rows[:, 2]] = rows[:, 0]
    tree = (
        cuckoo_table(rows),
        word,
        word_cost,
        np.isin(np.arange(size), rows[:, 0]),
        look_ahead(bigrams, parent, word, word_cost),
        np.isin(np.arange(len(alphabet.labels)), list(alphabet.letters.values())),
        np.int32(alphabet.blank),
        np.int32(alphabet.delimiter),
    )
    return Tree(*jax.device_put(tree)), nodes
