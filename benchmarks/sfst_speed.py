"""The Viterbi search beside pynini's exact search, on the same transducer and sentences.

python benchmarks/sfst_speed.py DATA [--corpora eutrans multi30k-tok] [--beams 8 16]
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pynini
from sfst_quality import TASKS, Task, train_and_tune

from stylejax.sfst.model import Input, Transducer
from stylejax.sfst.settings import SfstSettings
from stylejax.sfst.smooth import NO_STATE
from stylejax.sfst.viterbi import Shape, best_paths


def as_pynini(transducer: Transducer) -> pynini.Fst:
    """Each arc writes one label, its extended symbol, which is faster than the export's chains."""
    automaton, fst = transducer.automaton, pynini.Fst()
    fst.add_states(len(automaton.backoff_state))
    fst.set_start(int(automaton.initial))
    symbols = automaton.arc_symbol
    costs = automaton.arc_cost + transducer.symbol_costs(transducer.weights)[symbols]
    columns = (automaton.arc_state, transducer.symbols.word[symbols], symbols, costs)
    rows = zip(*(column.tolist() for column in (*columns, automaton.arc_next)), strict=True)
    for state, word, symbol, cost, successor in rows:
        if word == 0:
            fst.set_final(state, cost)
        else:
            fst.add_arc(state, pynini.Arc(word, symbol, cost, successor))
    for state in np.flatnonzero(automaton.backoff_state != NO_STATE).tolist():
        cost, lower = automaton.backoff_cost[state].item(), automaton.backoff_state[state].item()
        fst.add_arc(state, pynini.Arc(0, 0, cost, lower))
    return fst.arcsort("ilabel")


def exact_symbols(fst: pynini.Fst, block: Input) -> np.ndarray:
    symbols: list[int] = []
    for words in np.split(block.words, block.tokens.starts[1:]):
        sentence = pynini.accep("".join(f"[{word}]" for word in words[:-1].tolist()))
        best = pynini.shortestpath(pynini.compose(sentence, fst, connect=False))
        symbols += [*filter(None, best.paths().olabels()), 0]
    return np.array(symbols)


def fastest(work: Callable[[], object], repeats: int) -> float:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def compare(data: Path, task: Task, transducer: Transducer, beams: list[int], split: str) -> None:
    sources, references = task.read(data, split)
    bleu = task.scorer("bleu", sources, references)
    block, fst = transducer.encode(sources), as_pynini(transducer)

    def exact() -> list[str]:
        block = transducer.encode(sources)
        return transducer.write(block, exact_symbols(fst, block))

    def row(name: str, outputs: list[str], *works: Callable[[], object], repeats: int) -> None:
        speeds = " | ".join(f"{len(sources) / fastest(work, repeats):,.0f}" for work in works)
        print(f"| {task.corpus} | {name} | {bleu(outputs):.2f} | {speeds} |", flush=True)

    row("pynini, exact", exact(), partial(exact_symbols, fst, block), exact, repeats=3)
    for beam in beams:
        translate = partial(transducer.translate, sources, beam)
        threshold = transducer.settings.threshold
        search = partial(best_paths, transducer.table, block.words, Shape(beam), threshold)
        row(f"beam {beam}", [best[0][0] for best in translate()], search, translate, repeats=3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--corpora", nargs="+", choices=TASKS, default=["eutrans", "multi30k-tok"])
    parser.add_argument("--beams", nargs="+", type=int, default=[6, 7, 8, 16])
    parser.add_argument("--split", default="test")
    args = parser.parse_args()
    print("| Corpus | Search | BLEU | Search alone, sentences/s | Text to text, sentences/s |")
    for task in map(TASKS.__getitem__, args.corpora):
        transducer = train_and_tune(args.data, task, SfstSettings())
        compare(args.data, task, transducer, args.beams, args.split)


if __name__ == "__main__":
    main()
