import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from toy import sentences

from stylejax.data.symbols import EOS, UNK
from stylejax.data.vocabulary import OwnVocabulary

LINES = [*sentences(200, 0), 'She said, "The Öl (in İstanbul) is ẞ."']
AWKWARD = st.text(' "(▁\ufdd0\ufdd1\ufdd20123tTöÖİıßẞſǅ\t\r\n\x00\ufffd▅')


@pytest.fixture(scope="module", params=[False, True], ids=["cased", "folded"])
def vocabulary(request):
    return OwnVocabulary.learn(LINES, 8000, fold_case=request.param)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.text() | AWKWARD)
@example("ok 🙂  BZÖ … <b>a&b</b> 東京")
@example(" <unk> </s> <0x0A> ")
def test_any_string_comes_back_unchanged(vocabulary, text):
    (tokens,) = vocabulary.encode([text])
    assert UNK not in tokens
    assert tokens.index(EOS) == len(tokens) - 1
    assert vocabulary.decode([tokens]) == [text]


def test_folding_gives_a_word_one_piece_whatever_comes_before():
    vocabulary = OwnVocabulary.learn(LINES, 8000, fold_case=True)
    assert len({tokens[-2] for tokens in vocabulary.encode(["the", "The", '"The', "(the"])}) == 1


def test_the_size_follows_the_text():
    assert len(OwnVocabulary.learn(["a b"], 32_000, fold_case=True)) < 300
    many_characters = [chr(0x4E00 + n) * 2 for n in range(1000)]
    vocabulary = OwnVocabulary.learn(many_characters, 300, fold_case=True)
    assert max(map(len, vocabulary.encode(many_characters))) <= 4


def test_moses_text_is_tokenised_inside_and_never_escaped():
    vocabulary = OwnVocabulary.learn(LINES, 8000, fold_case=False, moses="en")
    encoded = vocabulary.encode(["I don’t  like R&B, “sir” at all."])
    assert vocabulary.decode(encoded) == ['I don\'t like R & B, "sir" at all.']
    assert OwnVocabulary(vocabulary.serialized).decode(encoded) == [
        'I don \'t like R & B , " sir " at all .'
    ]
