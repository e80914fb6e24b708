"""OpenFst, on the exported files, is the oracle of the search."""

import random
from dataclasses import replace
from itertools import repeat

import numpy as np
import pytest

from stylejax.data.spelling import Alphabet
from stylejax.sfst.listener import Listener
from stylejax.sfst.openfst import export_openfst, symbol_name
from stylejax.sfst.settings import Pruning, SpeechWeights

pynini = pytest.importorskip("pynini")
pywrapfst = pytest.importorskip("pywrapfst")


def compiled(transducer, folder):
    export_openfst(transducer, folder)
    inputs, outputs = (
        pywrapfst.SymbolTable.read_text(folder / f"{side}.syms") for side in ("input", "output")
    )
    compiler = pywrapfst.Compiler(isymbols=inputs, osymbols=outputs)
    compiler.write((folder / "transducer.txt").read_text())
    return pynini.Fst.from_pywrapfst(compiler.compile()), inputs, outputs


def exact_costs(transducer, exported, sentence, count):
    """The cheapest outputs, as {tokens: cost}, and the number of tokens read."""
    fst, inputs, outputs = exported
    words = transducer.encode([sentence]).words
    text = " ".join(symbol_name(transducer.words[word]) for word in words[:-1])
    lattice = pynini.compose(pynini.accep(text, token_type=inputs), fst)
    best = pynini.shortestpath(lattice.project("output").rmepsilon(), nshortest=count, unique=True)
    paths = best.paths(output_token_type=outputs).items()
    return {output: float(weight) for _, output, weight in paths}, len(words)


@pytest.mark.parametrize(("seed", "order"), [(0, 1), (1, 2), (2, 3), (3, 5)])
def test_a_wide_beam_finds_the_cost_of_the_shortest_path(random_transducer, tmp_path, seed, order):
    transducer = random_transducer(seed, order=order, threshold=1e3)
    exported, rng = compiled(transducer, tmp_path), random.Random(seed)
    sentences = [" ".join(rng.choices("abcdez", k=rng.randint(1, 12))) for _ in range(60)]
    for sentence, [(_, score)] in zip(sentences, transducer.translate(sentences, 64), strict=True):
        costs, length = exact_costs(transducer, exported, sentence, 1)
        assert -score * length == pytest.approx(min(costs.values()), abs=1e-3)


def test_nbest_lists_hold_the_cheapest_outputs(random_transducer, tmp_path):
    transducer = random_transducer(4, order=2, threshold=1e3)
    exported, sentences = compiled(transducer, tmp_path), ["a b", "c a e", "d b"]
    for sentence, found in zip(sentences, transducer.translate(sentences, 32, 3), strict=True):
        costs, length = exact_costs(transducer, exported, sentence, 3)
        assert {text: -score * length for text, score in found} == pytest.approx(costs, abs=1e-3)


def test_marks_are_spelled_out_in_the_export(styler, tmp_path):
    exported = compiled(styler, tmp_path)
    costs, _ = exact_costs(styler, exported, "And Zork walketh unto the hill.", 1)
    assert list(costs) == ["<capital> <copy> walks to the hill <glue>."]


def machine(arcs, finals):
    """From (state, next state, input, output, cost); it starts at state 0."""
    fst = pynini.Fst()
    fst.add_states(1 + max(max(arc[:2]) for arc in arcs))
    fst.set_start(0)
    for state, successor, read, written, cost in arcs:
        fst.add_arc(state, pynini.Arc(read, written, float(cost), successor))
    for state in finals:
        fst.set_final(state)
    return fst


def test_the_speech_search_equals_composition(random_transducer, tmp_path):
    transducer = random_transducer(5, count=15, words="abcd_", order=2)
    # No bonuses, as speech withholds them from silent tokens.
    transducer = replace(transducer, weights=dict.fromkeys(transducer.weights, 0.05))
    fst, inputs, outputs = compiled(transducer, tmp_path)
    labels = "-|xyz"  # OpenFst's are these plus 1
    said = {"a": "x", "b": "x x y", "c": "z y", "d": "z y"}  # d sounds like c, and _ is silent
    listener = Listener.of(transducer, Alphabet.of(labels), said)
    weights = SpeechWeights(1.0, word_bonus=2.0, letter_bonus=0.5, unknown_word=1e4)

    # CTC drops blanks and repeats. A state is the last label.
    every = range(len(labels))
    ctc = [(a, b, b + 1, 0 if b in (0, a) else b + 1, 0) for a in every for b in every]
    # The lexicon's states 0 to 3 count the silent tokens since the last word.
    lexicon = [(n, n + 1, 0, inputs.find("_"), 0) for n in range(3)] + [(0, 0, 2, 0, 0)]
    for word in "abcd":
        first, *rest = (labels.index(label) + 1 for label in [*said[word].split(), "|"])
        inside = list(range(len(lexicon), len(lexicon) + len(rest)))
        bonus = weights.word_bonus + weights.letter_bonus * len(rest)
        lexicon += [(n, inside[0], first, inputs.find(word), -bonus) for n in range(4)]
        lexicon += zip(inside, [*inside[1:], 0], rest, repeat(0), repeat(0))
    graph = machine(ctc, every) @ machine(lexicon, range(4)) @ fst

    rng, heard = np.random.default_rng(0), set()
    for _ in range(12):
        emissions = np.log(rng.dirichlet(np.full(len(labels), 0.2), size=12))
        costs = np.vstack([-emissions, [0, 0, 1e4, 1e4, 1e4]])  # a last delimiter is free
        frames = [(t, t + 1, k + 1, k + 1, cost) for (t, k), cost in np.ndenumerate(costs)]
        lattice = (machine(frames, [len(costs)]) @ graph).project("output").rmepsilon()
        ((_, output, cost),) = pynini.shortestpath(lattice).paths(output_token_type=outputs).items()
        found = listener.hear(emissions, weights, Pruning(256, 24, 1e3))
        assert found.cost == pytest.approx(float(cost), abs=0.01)
        assert found.outputs == [output]
        heard.update(found.transcripts)
    assert len(heard) > 6
