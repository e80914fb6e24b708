import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stylejax.rewriting.splitting import split, split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["i like it. ", "u should go.\t ", "its gr8"],
        ["Dr. Lee paid 3.50 for it."],
        ["see https://example.com/a?b=C.D now"],
        ["1. Open the door! 🙂"],
        ["雨です。", "傘をどうぞ。"],
        ["Café 🙂 is shut. ", "Try later."],
    ],
)
def test_sentences(sentences):
    assert split_sentences("".join(sentences)) == sentences


def test_a_line_like_the_training_examples_stays_whole():
    line = "It rained. We left."
    assert split(line, len(line), 2) == [line]
    assert split(line, len(line), 1) == split(line, len(line) - 1, 2) == ["It rained. ", "We left."]


def test_a_long_sentence_is_cut_at_clauses_before_words():
    assert split("one two, three four five six", 20, 1) == ["one two, ", "three four five six"]
    assert split("雨なので、家にいます", 6, 1) == ["雨なので、", "家にいます"]


def test_text_without_spaces_is_cut_but_a_word_is_not():
    assert split("あ" * 40, 10, 1) == ["あ" * 10] * 4
    assert split("go to " + "x" * 40 + " now", 10, 1) == ["go to ", "x" * 40 + " ", "now"]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text('aB .,!\n\r\t\x1c\u2028。、あ\u0301"🙂'), st.integers(1, 12), st.integers(1, 2))
def test_pieces_join_to_the_text_and_fit(text, max_characters, max_sentences):
    pieces = split(text, max_characters, max_sentences)
    assert "".join(pieces) == text
    for piece in map(str.strip, pieces):
        assert "\n" not in piece
        assert len(piece) <= max_characters or " " not in piece
