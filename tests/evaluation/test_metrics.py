import jiwer
import pytest
from sacrebleu.metrics import BLEU, CHRF

from stylejax.errors import UserError
from stylejax.evaluation import metrics
from stylejax.evaluation.metrics import Evaluator, evaluate, scorer


@pytest.mark.parametrize("lowercase", [False, True])
@pytest.mark.parametrize("tokenize", ["13a", "none", "intl", "char"])
def test_bleu_and_chrf_equal_sacrebleu(texts, lowercase, tokenize):
    scores = evaluate(texts.sources, texts.outputs, texts.references, lowercase, tokenize)
    bleu, chrf = BLEU(lowercase=lowercase, tokenize=tokenize), CHRF(lowercase=lowercase)
    assert scores["bleu_io"] == bleu.corpus_score(texts.outputs, [texts.sources]).score
    assert scores["bleu"] == bleu.corpus_score(texts.outputs, texts.references).score
    assert scores["chrf"] == chrf.corpus_score(texts.outputs, texts.references).score
    assert scores["signature"].startswith(str(bleu.get_signature()))
    assert "sari:easse" in scores["signature"]


def test_wer_equals_jiwer(texts):
    scores = evaluate(texts.sources, texts.outputs, texts.references[0])
    assert scores["wer"] == pytest.approx(100 * jiwer.wer(texts.references[0], texts.outputs))


def test_error_rates_use_the_nearest_reference_and_per_ignores_order():
    scores = evaluate(["x"], ["d c b a e"], [["p q r s t u v"], ["a b c d"]])
    assert (scores["wer"], scores["per"]) == (100, 25)


def test_an_empty_reference_is_a_missing_one(texts):
    some = [text if i % 2 else "" for i, text in enumerate(texts.references[1])]
    scores = evaluate(texts.sources, texts.outputs, [texts.references[0], some])
    expected = BLEU().corpus_score(texts.outputs, [texts.references[0], [t or None for t in some]])
    assert scores["bleu"] == expected.score
    assert "nrefs:var" in scores["signature"]


def test_blank_lines_are_scored():
    scores = evaluate(["a b", "", "c"], ["a b", "", ""], ["a b", "", "c d"])
    assert scores["wer"] == 50


def test_japanese_is_scored_by_character():
    sources, references = ["本日は雨だよ。"], ["本日は雨でございます。"]
    perfect = evaluate(sources, references, references)
    assert [perfect[name] for name in ("bleu", "chrf", "sari", "wer")] == [100, 100, 100, 0]
    assert "tok:char" in perfect["signature"]
    assert evaluate(sources, ["本日は雪でございます。"], references)["wer"] == pytest.approx(
        100 / 11
    )


@pytest.mark.parametrize(
    ("sources", "outputs", "references", "message"),
    [
        (["a", "b", "c"], ["a", "b", "c"], [["a", "A"], ["b", "B"], ["c", "C"]], "transposed"),
        (["a", "b"], ["a", "b"], [["a"], ["b"]], "transposed"),
        (["a", "b"], ["a"], ["a", "b"], "2 sources but 1 outputs"),
        (["a", "b"], ["a", "b"], ["a"], "2 sources but 1 references"),
        (["a"], ["a"], [], "0 references"),
        (["a"], "a", ["a"], "list of strings"),
        (["a"], ["a"], "a", "list of strings"),
        (["a"], [None], ["a"], "list of strings"),
        ([], [], [], "nothing to score"),
    ],
)
def test_misshapen_input_is_refused(sources, outputs, references, message):
    with pytest.raises(UserError, match=message):
        evaluate(sources, outputs, references)


def test_unknown_names_list_the_choices():
    with pytest.raises(UserError, match="13a"):
        evaluate(["a"], ["a"], ["a"], tokenize="moses")
    with pytest.raises(UserError, match="chrf"):
        scorer("rouge", ["a"], ["a"])


@pytest.mark.parametrize(("metric", "sign"), [("bleu", 1), ("chrf", 1), ("sari", 1), ("wer", -1)])
def test_a_scorer_agrees_with_evaluate_on_every_call(texts, metric, sign):
    score = scorer(metric, texts.sources, texts.references, False, None)
    for outputs in (texts.outputs, texts.others, texts.outputs):
        assert score(outputs) == sign * evaluate(texts.sources, outputs, texts.references)[metric]


def test_blocks_and_processes_change_nothing(texts, monkeypatch):
    expected = evaluate(texts.sources, texts.outputs, texts.references)
    monkeypatch.setattr(metrics, "_BLOCK_SENTENCES", 7)
    evaluator = Evaluator(texts.sources, texts.references)
    _, counts = evaluator.count([texts.others, texts.outputs], processes=2)
    assert evaluator.scores(counts) == expected
