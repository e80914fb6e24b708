import numpy as np
import pytest

from stylejax.errors import UserError
from stylejax.rewriting.engine import SearchOptions
from stylejax.rewriting.rerank import RerankingEngine, check_reranking


class Exclaiming:
    """Each further mark costs 0.1, and a sentence has as many hypotheses as letters."""

    def translate(self, sentences, options):
        counts = (range(min(options.nbest, len(text))) for text in sentences)
        return enumerate(
            [(text + "!" * n, -0.1 * n) for n in own]
            for text, own in zip(sentences, counts, strict=True)
        )


def added(sources, outputs):
    return np.array([len(b) - len(a) for a, b in zip(sources, outputs, strict=True)], float)


def translate(weight, nbest=1):
    engine = RerankingEngine(Exclaiming(), [(added, weight)], candidates=3)
    return [ranked for _, ranked in engine.translate(["ab", "abcdef"], SearchOptions(nbest=nbest))]


def test_a_scorer_wins_only_where_its_weight_outdoes_the_model():
    assert translate(0.05) == translate(-1) == [[("ab", 0)], [("abcdef", 0)]]
    assert translate(0.2) == [[("ab!", -0.1)], [("abcdef!!", -0.2)]]


def test_nbest_does_not_change_the_first_line():
    assert [ranked[:1] for ranked in translate(0.2, nbest=3)] == translate(0.2)
    with pytest.raises(UserError, match="only 3 candidates"):
        translate(0.2, nbest=4)


@pytest.mark.parametrize(("weight", "candidates"), [(float("nan"), 5), ("1", 5), (1, 1), (1, 2.5)])
def test_senseless_settings_are_refused(weight, candidates):
    with pytest.raises(UserError, match="Give a"):
        check_reranking([weight], candidates)
