from collections import Counter
from pathlib import Path

import pytest

from stylejax.data.corpus import read_pairs
from stylejax.data.lines import read_lines
from stylejax.evaluation.metrics import evaluate

TURKCORPUS = Path(__file__).parents[2] / "data" / "turkcorpus"


def sari_by_definition(sources, outputs, references):
    """Multiset algebra, with none of the shortcuts of the real one."""

    def ngrams(sentences, n):
        split = [text.lower().replace(",", " ,").replace(".", " .").split() for text in sentences]
        return Counter(tuple(s[i : i + n]) for s in split for i in range(len(s) - n + 1))

    operations = [
        lambda source, other: Counter(set(other) - set(source)),
        lambda source, other: source & other,
        lambda source, other: source - other,
    ]
    scores = []
    for n in range(1, 5):
        for operation in operations:
            correct = proposed = wanted = 0
            for source, output, *group in zip(sources, outputs, *references, strict=True):
                before = ngrams([source] * len(group), n)
                by_output = operation(before, ngrams([output] * len(group), n))
                by_references = operation(before, ngrams(group, n))
                correct += (by_output & by_references).total()
                proposed += by_output.total()
                wanted += by_references.total()
            scores.append(2 / (proposed / correct + wanted / correct) if correct else 0)
    return 100 * sum(scores) / len(scores)


@pytest.mark.parametrize("count", [1, 3])
def test_sari_follows_its_definition(texts, count):
    for outputs in (texts.outputs, texts.sources):
        arguments = (texts.sources, outputs, texts.references[:count])
        assert evaluate(*arguments)["sari"] == pytest.approx(sari_by_definition(*arguments))


@pytest.mark.skipif(not TURKCORPUS.exists(), reason="needs TurkCorpus in data/")
@pytest.mark.parametrize(
    ("output", "published"), [("outputs/test.ACCESS", 41.3810), ("test.complex", 26.2912)]
)
def test_sari_equals_the_published_scores(output, published):
    _, _, pairs = read_pairs(TURKCORPUS / "test", "complex", "simple")
    scores = evaluate(pairs.sources, read_lines(TURKCORPUS / output), pairs.references)
    assert scores["sari"] == pytest.approx(published, abs=1e-4)
