import pytest
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest

from stylejax.evaluation.metrics import Evaluator, evaluate
from stylejax.evaluation.significance import Comparison, compare, gain_interval


def comparison(texts, metric, baseline, outputs):
    evaluator = Evaluator(texts.sources, texts.references)
    first, second = evaluator.count([baseline, outputs], [metric])
    return compare(evaluator.metric(metric), first[metric], second[metric])


@pytest.mark.parametrize(("name", "metric"), [("bleu", BLEU), ("chrf", CHRF)])
def test_p_values_equal_those_of_sacrebleu(texts, name, metric):
    systems = [("first", texts.outputs), ("second", texts.others)]
    _, results = PairedTest(systems, {name: metric()}, texts.references, test_type="bs")()
    _, (_, expected) = results.values()
    assert 0.002 < expected.p_value < 0.9
    assert comparison(texts, name, texts.outputs, texts.others).p_value == expected.p_value


def test_a_system_does_not_differ_from_itself(texts):
    assert comparison(texts, "sari", texts.outputs, texts.outputs) == Comparison(0, 0, 0, 1)


@pytest.mark.parametrize("metric", ["bleu", "chrf", "sari", "wer"])
def test_the_interval_holds_the_gain_and_is_repeatable(texts, metric):
    systems = (texts.outputs, texts.references[0])
    before, after = (evaluate(texts.sources, s, texts.references)[metric] for s in systems)
    arguments = (metric, texts.sources, *systems, texts.references, False, None)
    low, high = gain_interval(*arguments)
    assert low < after - before < high
    assert high < 0 if metric == "wer" else low > 0
    assert gain_interval(*arguments) == (low, high)


def test_the_interval_matches_the_binomial_one():
    references = ["yes"] * 400
    low, high = gain_interval("wer", references, references, ["yes", "no"] * 200, references)
    margin = 100 * 1.96 * (0.5 * 0.5 / 400) ** 0.5
    assert (low, high) == pytest.approx((50 - margin, 50 + margin), abs=0.6)
