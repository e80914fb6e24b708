import random
from dataclasses import replace

import numpy as np
import pytest
import spoken

from stylejax import UserError
from stylejax.data.spelling import Alphabet
from stylejax.sfst.closing import learn_closing_marks, with_closing_marks
from stylejax.sfst.corpus import Corpus
from stylejax.sfst.listener import Listener
from stylejax.sfst.look_ahead import look_ahead
from stylejax.sfst.model import Transducer
from stylejax.sfst.settings import Pruning, SfstSettings, SpeechWeights
from stylejax.sfst.tokens import END
from stylejax.sfst.train import train_transducer

ALPHABET = Alphabet.of(spoken.LABELS)


def hear(listener, emissions, weights=None):
    return listener.hear(emissions, weights or SpeechWeights(), Pruning())


@pytest.fixture(scope="module")
def listener(styler):
    return Listener.of(styler, ALPHABET, {})


def test_noiseless_emissions_give_the_text_search(random_transducer):
    transducer, rng = random_transducer(0, order=3), random.Random(0)
    listener = Listener.of(transducer, ALPHABET, {})
    weights = SpeechWeights(1.0, word_bonus=0.0, letter_bonus=0.0, unknown_word=100.0)
    sentences = [" ".join(rng.choices("abcde", k=rng.randint(1, 25))) for _ in range(30)]
    for sentence, [(text, score)] in zip(
        sentences, transducer.translate(sentences, 12), strict=True
    ):
        heard = hear(listener, spoken.emissions(sentence, -np.inf), weights)
        assert (heard.transcripts, heard.outputs) == ([sentence], [text])
        assert -heard.cost / heard.tokens == pytest.approx(score, abs=1e-4)


def test_capitals_and_punctuation_come_from_the_transducer(listener):
    heard = hear(listener, spoken.emissions("and the king walketh unto the hill"))
    assert heard.transcripts == ["And the king walketh unto the hill."]
    assert heard.outputs == ["The king walks to the hill."]


def test_a_bonus_for_long_outputs_adds_no_punctuation(styler):
    wordy = replace(styler, weights=styler.weights | {"output_words": -9.0})
    heard = hear(Listener.of(wordy, ALPHABET, {}), spoken.emissions("and he walketh unto the hill"))
    assert heard.transcripts == ["And he walketh unto the hill."]


def test_the_transducer_mends_what_was_misheard(listener):
    emissions = spoken.emissions("and he walkef unto te tover", wrong=-6.0)
    assert hear(listener, emissions).outputs == ["He walks to the tower."]


def test_unknown_words_are_spelled_out_and_treated_as_in_text(listener):
    heard = hear(listener, spoken.emissions("and zork jumpeth unto the gate"))
    assert heard.outputs == ["Zork jumps to the gate."]


def test_a_name_seen_once_is_still_in_the_lexicon(listener, rewrites):
    name = next(line.split()[1] for line in rewrites[0] if line.split()[1][0] == "N")
    assert name not in listener.transducer.words
    emissions = spoken.emissions(f"and {name[:3]}x{name[4:]} walketh unto the gate", wrong=-9.0)
    assert hear(listener, emissions).outputs == [f"{name} walks to the gate."]


def test_a_sentence_may_end_at_a_pause(listener):
    emissions = spoken.emissions("and he walketh / unto the hill / and he walketh unto the gate")
    assert hear(listener, emissions).outputs == ["He walks to the hill.", "He walks to the gate."]


def test_silence_is_nothing_and_any_noise_has_a_path(listener):
    assert hear(listener, spoken.emissions("//")).outputs == []
    noise = np.log(np.random.default_rng(0).dirichlet(np.full(len(spoken.LABELS), 0.2), 64))
    heard = hear(listener, noise)
    assert heard.outputs and np.isfinite(heard.cost)


@pytest.fixture(scope="module")
def reordering(tmp_path_factory):
    """The first word's translation comes last. It has been saved and loaded."""
    rng, folder = random.Random(0), tmp_path_factory.mktemp("reordering")
    rests = [rng.choices(["red", "big", "cat", "dog"], k=rng.randint(2, 9)) for _ in range(200)]
    sources = [" ".join(["now", *rest]) for rest in rests]
    targets = [" ".join([*(word[::-1] + "o" for word in rest), "ya"]) for rest in rests]
    links = [[f"0-{len(rest)}", *(f"{i + 1}-{i}" for i in range(len(rest)))] for rest in rests]
    (folder / "links").write_text("\n".join(map(" ".join, links)))
    settings = SfstSettings(order=2, alignments=str(folder / "links"))
    train_transducer(sources, targets, "13a", settings).save(folder)
    return Transducer.load(folder)


@pytest.mark.parametrize("cascade", [False, True])
def test_a_transducer_that_reorders_hears_in_spoken_order(reordering, cascade):
    assert len(reordering.reordering)
    emissions = spoken.emissions("now big red cat big dog red dog cat", wrong=-9.0)
    heard = hear(Listener.of(reordering, ALPHABET, {}, cascade), emissions)
    assert heard.transcripts == ["now big red cat big dog red dog cat"]
    assert heard.outputs == ["gibo dero taco gibo godo dero godo taco ya"]


def test_the_cascade_has_the_same_words_and_one_symbol_for_each(styler):
    ngram = styler.source_ngram
    assert ngram.words == styler.words
    assert len(ngram.outputs) <= len(ngram.words) + 5  # the unknown classes can also be copied


def test_scripts_without_spaces_need_no_delimiter():
    sources, targets = (
        ["我吃饭。", "我喝茶。", "他吃饭。"] * 3,
        ["吾食饭。", "吾饮茶。", "彼食饭。"] * 3,
    )
    transducer = train_transducer(sources, targets, "char", SfstSettings(), monolingual=True)
    labels = "-我吃饭喝茶他水"
    emissions = np.where(np.eye(len(labels))[[6, 4, 4, 0, 7]], 0, -30.0)
    heard = hear(Listener.of(transducer, Alphabet.of(labels), {}), emissions)
    assert heard.transcripts[0].rstrip("。") == "他喝水"
    assert heard.outputs == [transducer.translate(heard.transcripts)[0][0][0]] != heard.transcripts


def test_what_cannot_be_heard_is_refused(styler):
    with pytest.raises(UserError, match="cannot spell most"):
        Listener.of(styler, Alphabet.of("-|αβγ"), {})


def test_look_ahead_is_the_cheapest_word_below_a_node():
    # Node 1 leads to words 1 and 2, at nodes 2 and 3. Only word 1 follows word 0.
    bigrams, parent, word = [(0, 1), (1, 2), (2, 0)] * 10, [0, 0, 1, 1], [-1, -1, 1, 2]
    ahead = look_ahead(*map(np.array, (bigrams, parent, word)), np.zeros(4))
    root, shared, likely, unlikely = ahead.cost(np.array(0), np.arange(4))
    assert root == 0 and shared == likely < 0.2 and unlikely > 2


def test_the_first_word_chooses_the_closing_mark_where_it_is_sure():
    lines = ["Could you go ?", "you go .", "you go ?", "now go"] * 5 + ["why ?"]
    marks = learn_closing_marks(Corpus.of(map(str.split, lines)))
    assert marks == {"could": "?"}
    heard = f"could I . {END} you go ! {END} could I {END}"
    assert with_closing_marks(heard.split(), marks) == heard.replace(".", "?").split()
