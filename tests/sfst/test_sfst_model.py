import random
from dataclasses import replace

import numpy as np
import pytest

from stylejax.errors import UserError
from stylejax.sfst import viterbi
from stylejax.sfst.model import Transducer
from stylejax.sfst.settings import SfstSettings
from stylejax.sfst.train import train_transducer
from stylejax.sfst.tune import tune

SENTENCES = ["a b c", "e", "d d a b e c a", "b z a"]


def best(transducer, sentences, **options):
    return [found[0][0] for found in transducer.translate(sentences, **options)]


def test_rewrites_with_case_spacing_and_unseen_words(styler):
    sentences = ["And he jumpeth unto the gate.", "And Ödön walketh unto the  moon\t🙂 <b>東京."]
    assert best(styler, sentences) == [
        "He jumps to the gate.",
        "Ödön walks to the  moon\t🙂 <b>東京.",
    ]


def test_the_output_is_never_empty(styler):
    assert all(best(styler, ["And", "and and", "."], strength=100))
    assert styler.translate([]) == []


def test_a_low_strength_keeps_the_input(styler, rewrites):
    assert best(styler, rewrites[0], strength=1e-9) == rewrites[0]


def test_any_batch_and_length_gives_the_same_output_from_one_compilation(styler, rewrites):
    alone = [styler.translate([line])[0] for line in rewrites[0][:5]]
    compilations = viterbi._advance._cache_size()
    long = " ".join(["the hill"] * 1500)
    together = styler.translate([long, *rewrites[0] * 60])
    assert together[0][0][0].lower() == long
    assert together[1:6] == together[-80:-75] == alone
    assert viterbi._advance._cache_size() == compilations


def test_nbest_lists_are_distinct_sorted_and_start_with_the_best(random_transducer):
    transducer = random_transducer(0)
    lists = transducer.translate(SENTENCES, nbest=4)
    assert [found[:1] for found in lists] == transducer.translate(SENTENCES)
    for found in lists:
        texts, scores = zip(*found, strict=True)
        assert len(set(texts)) == 4
        assert list(scores) == sorted(scores, reverse=True)


def test_samples_vary_with_the_seed_but_not_with_the_batch(random_transducer):
    transducer = random_transducer(0)
    samples = [best(transducer, SENTENCES, temperature=1.0, seed=seed) for seed in range(10)]
    assert len({sample[2] for sample in samples}) > 5
    assert best(transducer, SENTENCES[2:], temperature=1.0, seed=3) == samples[3][2:]


def test_training_is_deterministic_and_survives_saving(styler, rewrites, tmp_path):
    train_transducer(*rewrites, "13a", SfstSettings(), monolingual=True).save(tmp_path / "model")
    loaded = Transducer.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.automaton.arc_cost, styler.automaton.arc_cost)
    assert loaded.translate(rewrites[0]) == styler.translate(rewrites[0])
    with pytest.raises(UserError, match="no readable transducer"):
        Transducer.load(tmp_path)


def test_ten_japanese_pairs():
    nouns = "猫犬鳥本山川海空花星"
    sources, targets = ([f"これは{noun}{end}。" for noun in nouns] for end in ("だ", "です"))
    transducer = train_transducer(sources, targets, "char", SfstSettings(), monolingual=True)
    assert best(transducer, ["これは馬 A だ。"]) == ["これは馬 A です。"]


@pytest.mark.parametrize("prefix", ["w", "v"])
def test_pairs_longer_than_the_aligner_takes(prefix):
    rng = random.Random(0)
    numbers = [rng.choices(range(9), k=size) for size in [260, *[4] * 60]]
    sources, targets = (
        [" ".join(p + "abcdefghi"[n] for n in row) for row in numbers] for p in ("w", prefix)
    )
    settings = SfstSettings(aligner="eflomal")
    transducer = train_transducer(sources, targets, "13a", settings, monolingual=prefix == "w")
    assert best(transducer, sources) == targets


def test_tuning_repairs_a_bad_weight(random_transducer):
    transducer = random_transducer(1)
    transducer = replace(transducer, weights=transducer.weights | {"output_words": 1.0})

    def score(outputs):
        return -abs(len(" ".join(outputs).split()) - 20)

    tuned = tune(transducer, SENTENCES, score)
    assert score(best(tuned, SENTENCES)) > score(best(transducer, SENTENCES)) + 3
    assert tune(transducer, SENTENCES, lambda outputs: 0.0) is transducer


@pytest.mark.parametrize(
    "mistake", [{"order": 0}, {"aligner": "giza"}, {"threshold": 0.0}, {"unit": "phrase"}]
)
def test_bad_settings_are_refused(mistake):
    with pytest.raises(UserError, match=r"sfst\."):
        SfstSettings(**mistake)


@pytest.mark.parametrize("pairs", [([], []), (["a"], ["b", "c"]), (["a"], [" "])])
def test_bad_pairs_are_refused(pairs):
    with pytest.raises(UserError, match="pair"):
        train_transducer(*pairs, "13a", SfstSettings())
