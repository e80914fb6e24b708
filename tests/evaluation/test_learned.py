import numpy as np
import pytest

from stylejax.errors import UserError
from stylejax.evaluation.correlation import agreement, pearson
from stylejax.evaluation.learned import Judge
from stylejax.evaluation.metrics import Evaluator, evaluate
from stylejax.evaluation.significance import compare

SAME = Judge("meaning", "m1", lambda pairs: [float(a == b) for a, b in pairs])
LOUD = Judge("style", "s1", lambda texts: [float(text.isupper()) for (text,) in texts])


def test_meaning_is_the_mean_over_references_or_else_compares_with_the_source():
    references = [["A", "B", ""], ["a", "", ""]]
    scores = Evaluator(["a", "b", "c"], references, judges=[SAME, LOUD]).evaluate(["A", "b", "c"])
    assert (scores["meaning"], scores["style"]) == pytest.approx(((0.5 + 0 + 1) / 3, 1 / 3))
    assert scores["signature"].endswith("|meaning:m1|style:s1")


def test_without_references_only_metrics_that_need_none_are_given():
    scores = Evaluator(["a", "b"], None, judges=[SAME]).evaluate(["a", "B"])
    assert (list(scores), scores["meaning"]) == (["bleu_io", "meaning", "signature"], 0.5)
    with pytest.raises(UserError, match="Give a reference, or an evaluator"):
        evaluate(["a"], ["a"])


def test_learned_metrics_are_tested_for_significance():
    quiet = ["a", "b"] * 20
    evaluator = Evaluator(quiet, None, judges=[LOUD])
    counts = evaluator.count([quiet, ["A", "b"] * 20])
    test = compare(evaluator.metric("style"), *(each["style"] for each in counts))
    assert test.gain == 0.5 and test.p_value < 0.01


def test_pearson_r_and_its_interval():
    assert pearson([1, 2, 3], [1, 3, 2]) == pytest.approx(0.5)
    assert pearson([0.3, 0.3, 0.3], [1, 3, 2]) == 0
    scores, noise = np.random.default_rng(0).normal(size=(2, 400))
    found = agreement(scores + noise, scores)
    by_fisher = np.tanh(np.arctanh(found["pearson"]) + np.array([-1.96, 1.96]) / 397**0.5)
    assert [found["low"], found["high"]] == pytest.approx(by_fisher, abs=0.015)
