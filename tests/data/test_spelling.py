import pytest
import spoken

from stylejax.data.spelling import Alphabet

ENGLISH = Alphabet.of(spoken.LABELS)


@pytest.mark.parametrize(
    ("token", "said"),
    [
        ("Ibáñez", "ibanez"),
        ("Straße", "strasse"),
        ("don’t", "don't"),
        ("twenty-one", "twenty one"),
        ("Mrs", "missus"),
        ("2,340", "two thousand three hundred forty"),
        ("B07", "b zero seven"),
        ("'", ""),
        ("東京", ""),
    ],
)
def test_tokens_are_spelled_as_they_are_said(token, said):
    assert ENGLISH.text(ENGLISH.spell(token)) == said


def test_an_alphabet_keeps_its_own_accents_and_digits():
    assert Alphabet.of(["", " ", "n", "ñ", "0", "7"]).spell("Ñ7") == (3, 5, 1)


def test_a_pronunciation_is_labels_or_other_words():
    phones = Alphabet.of(["<pad>", "tʃ", "iː", "z"])
    assert phones.pronounce("Cheese", {"cheese": "tʃ iː z"}) == (1, 2, 3)
    assert ENGLISH.pronounce("#", {"#": "pound key"}) == ENGLISH.spell("pound key")


def test_greedy_text_keeps_a_letter_that_is_doubled_across_a_blank():
    assert ENGLISH.greedy_text(spoken.emissions("All in").repeat(2, axis=0)) == "all in"
