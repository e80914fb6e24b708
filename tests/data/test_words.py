import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stylejax.data.words import TOKENIZERS, detect_tokenize, spaced_words, words


@pytest.mark.parametrize("tokenize", TOKENIZERS)
@settings(derandomize=True, deadline=None)
@given(line=st.text())
def test_spaced_words_join_to_the_line(tokenize, line):
    assert "".join(spaced_words(line, tokenize)) == line.rstrip()


def test_words():
    assert words("Don't pay 3.50, ok? 👩‍🔧", "13a") == [
        "Don't",
        "pay",
        "3.50",
        ",",
        "ok",
        "?",
        "👩‍🔧",
    ]
    assert words("東京 へ。", "char") == ["東", "京", "へ", "。"]


def test_only_scripts_without_spaces_are_cut_into_characters():
    assert detect_tokenize(["今日はiPhoneを買った。"]) == "char"
    assert detect_tokenize(["We flew to 東京 last spring."]) == "13a"
    assert detect_tokenize([]) == "13a"
