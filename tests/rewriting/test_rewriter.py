from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stylejax.errors import UserError
from stylejax.rewriting.engine import SearchOptions
from stylejax.rewriting.profile import TextProfile
from stylejax.rewriting.rewriter import Rewrite, Rewriter
from stylejax.rewriting.roundtrip import Roundtrip, flagged_roundtrip

PROFILE = TextProfile("13a", max_characters=30, max_sentences=1, same_language=True)


class FakeEngine:
    """Hypothesis k is `edits[k]` of the sentence, with the score -(k + 1)."""

    def __init__(self, *edits):
        self.edits = edits
        self.calls = []

    def translate(self, sentences, options):
        assert all(s and s == s.strip() and len(s) <= PROFILE.max_characters for s in sentences)
        self.calls.append((list(sentences), options))
        edits = self.edits[: options.nbest]
        ranked = [[(edit(s), -k - 1.0) for k, edit in enumerate(edits)] for s in sentences]
        return reversed(list(enumerate(ranked)))


def rewriter(*edits):
    return Rewriter(FakeEngine(*edits), PROFILE)


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.text(st.characters()) | st.text("aB1 .!\n\r\x85\xa0é\u0301。あ\ud83d", max_size=80))
)
def test_an_identity_engine_returns_any_string_unchanged(lines):
    assert rewriter(str).rewrite(lines) == lines


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from(["ab ", "c. ", " ", "d,\t", "\n", "ef! "])).map("".join)))
def test_output_i_belongs_to_input_i(lines):
    assert rewriter(str.upper).rewrite(lines) == [line.upper() for line in lines]


def test_one_call_without_blanks_or_duplicates():
    model = rewriter(str.upper)
    lines = ["hi", "", " hi\t", "  ", "i like it. u should go.  its gr8", "hi\r\n\r\nho"]
    assert model.rewrite(iter(lines), beam=3, seed=7) == [line.upper() for line in lines]
    sentences = ["hi", "i like it.", "u should go.", "its gr8", "ho"]
    assert model.engine.calls == [(sentences, SearchOptions(beam=3, seed=7))]


def test_blanks_and_strength_zero_need_no_model():
    model = rewriter(str.upper)
    assert model.candidates([" "]) == [[Rewrite(" ", " ", 0.0, [])]]
    assert model.candidates(["hi"], strength=0) == [[Rewrite("hi", "hi", 0.0, ["unchanged"])]]
    assert model.rewrite([]) == model.engine.calls == []


def test_a_very_long_line_is_rewritten_whole():
    lines = ["short", " ".join(f"w{'o' * (i % 7)}rd" for i in range(3000)), "short too"]
    assert rewriter(str.upper).rewrite(lines) == [line.upper() for line in lines]


def test_an_enormous_word_passes_through():
    word = "x" * 500_000
    assert rewriter(str.upper).rewrite([f"a {word} b"]) == [f"A {word} B"]


def test_n_best_of_a_split_line():
    model = rewriter(str.upper, str.title, str.upper, str)
    line = "go on. be off."
    assert model.candidates([line], nbest=4)[0] == [
        Rewrite(line, "GO ON. BE OFF.", pytest.approx(-1), []),
        Rewrite(line, "Go On. Be Off.", pytest.approx(-2), []),
        Rewrite(line, line, pytest.approx(-4), ["unchanged"]),
    ]
    assert model.rewrite([line], nbest=4) == model.rewrite([line])


def test_outputs_gain_no_line_break_and_lose_no_sentence():
    assert rewriter(lambda s: f" {s}\n\u2028x\r\n").rewrite(["a"]) == ["a  x"]
    assert rewriter(lambda s: "" if "b" in s else s.upper()).rewrite(["aa! bb!"]) == ["AA! bb!"]


@pytest.mark.parametrize("mark", "\r\f\x85\u2028")
def test_a_break_inside_a_line_survives_a_model_that_cannot_write_it(mark):
    model = rewriter(lambda s: " ".join(s.upper().split()))
    assert model.rewrite([f"a{mark}b"]) == [f"A{mark}B"]


def test_the_model_sees_pasted_text_as_if_it_were_typed():
    model = rewriter(str.upper)
    assert model.rewrite(["a\xa0cafe\u0301", "1\xa0A"]) == ["A CAFE\u0301", "1\xa0A"]
    assert model.engine.calls[0][0] == ["a café", "1 A"]


def test_a_figure_on_its_own_is_rewritten_only_where_numbers_change():
    lines, engine = ["2024-03-05", "=1+1", ":)"], FakeEngine(lambda _: "x")
    assert Rewriter(engine, PROFILE).rewrite(lines) == ["2024-03-05", "=1+1", "x"]
    assert Rewriter(engine, replace(PROFILE, same_language=False)).rewrite(lines) == ["x"] * 3


def test_a_roundtrip_has_the_flags_of_both_ways():
    there, back = (
        Rewriter(FakeEngine(edit), replace(PROFILE, same_language=False))
        for edit in (lambda s: s.replace("47", "74").upper(), lambda s: s.lower().strip("🙂"))
    )
    assert flagged_roundtrip(there, back, ["at 47🙂", "", "hi"]) == [
        Roundtrip("at 47🙂", "AT 74🙂", "at 74", ["emoji_changed", "number_changed"]),
        Roundtrip("", "", "", []),
        Roundtrip("hi", "HI", "hi", ["unchanged"]),
    ]


def test_spans_are_restored_and_flagged_in_every_piece():
    model = rewriter(lambda s: s.replace("47", "74").replace("soon", "at 10"))
    (best,), (same,) = model.candidates(["it is 47! come soon", "it is 47"])
    assert (best.output, best.flags) == ("it is 47! come at 10", ["number_changed"])
    assert (same.output, same.flags) == ("it is 47", ["unchanged"])


def test_translated_sentences_get_the_space_that_japanese_lacks():
    engine = FakeEngine({"雨です。": "It rains.", "寒い。": "It is cold."}.get)
    model = Rewriter(engine, replace(PROFILE, same_language=False))
    assert model.rewrite(["雨です。寒い。"]) == ["It rains. It is cold."]


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        ("hello", {}, "list of strings"),
        (["a", None], {}, "Line 2"),
        (["a", "é" * 600_000], {}, "Line 2.*1 MB"),
        (["a"], {"beam": 513}, "beam.*1 to 512"),
        (["a"], {"beam": 0}, "beam"),
        (["a"], {"beam": 2.5}, "whole number"),
        (["a"], {"nbest": 101}, "nbest.*1 to 100"),
        (["a"], {"strength": -1}, "strength"),
        (["a"], {"strength": float("nan")}, "strength"),
        (["a"], {"temperature": float("inf")}, "temperature"),
        (["a"], {"seed": -1}, "seed"),
    ],
)
def test_mistakes_are_refused_before_the_model_runs(lines, options, message):
    with pytest.raises(UserError, match=message):
        rewriter(pytest.fail).rewrite(lines, **options)


def test_bytes_that_spell_no_character_do_not_reach_the_output():
    class Garbling:
        def translate(self, sentences, options):
            return enumerate([(f"{sentence}\ufffd", -1.0)] for sentence in sentences)

    rewriter = Rewriter(Garbling(), TextProfile.of(["one line"], ["one line"], "13a"))
    assert rewriter.rewrite(["fine", "was \ufffd so"]) == ["fine", "was \ufffd so\ufffd"]
