"""OpenFst, on the exported files, is the oracle of the search."""

import random

import pytest

from stylejax.sfst.openfst import export_openfst, symbol_name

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
