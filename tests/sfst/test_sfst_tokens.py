import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stylejax.data.words import TOKENIZERS
from stylejax.sfst.tokens import CAPITAL, GLUE, Tokenizer


@pytest.mark.parametrize("tokenize", TOKENIZERS)
@settings(derandomize=True, deadline=None)
@given(
    st.text() | st.lists(st.sampled_from([*'He he ßǅİ".,-🙂\t\u00a0東', "He", "he"])).map("".join)
)
def test_any_text_comes_back_unchanged(tokenize, text):
    tokenizer, text = Tokenizer(tokenize, ["he", "e"]), text.strip()
    assert tokenizer.restore(tokenizer.spell(tokenizer.split(text))).strip() == text


def test_capitals_of_common_words_and_missing_spaces_become_marks():
    tokenizer = Tokenizer.learn(["So he met Ada, and Ada left."], "13a")
    assert tokenizer.split('Ada: "He left"') == [
        *(CAPITAL, "Ada", GLUE + ":", '"' + GLUE, CAPITAL, "he", "left", GLUE + '"')
    ]
