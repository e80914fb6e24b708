import json

from stylejax.rewriting.profile import TextProfile

SOURCES = ["u should go", "i like it", "we like it", "u like tea"]
TARGETS = ["You should go.", "I like it.", "We like it.", "You like tea."]


def test_a_profile_survives_json():
    profile = TextProfile.of([*SOURCES, "me 2"], [*TARGETS, "Me too."], "13a")
    assert profile.edited_words == {"2"}
    assert TextProfile.from_json(json.loads(json.dumps(profile.to_json()))) == profile


def test_one_outlier_does_not_raise_the_limits():
    essay = "It goes on. " * 50
    profile = TextProfile.of([*SOURCES, essay], [*TARGETS, essay], "13a")
    assert (profile.max_characters, profile.max_sentences) == (80, 1)


def test_limits_follow_the_examples_and_the_cap():
    sources = ["It rained. We left."] * 3
    assert TextProfile.of(sources, sources, "13a").max_sentences == 2
    assert TextProfile.of(sources, sources, "13a", max_characters=10).max_characters == 10
    assert TextProfile.of(sources, sources, "13a", 99).max_characters == 80
    assert TextProfile.of(["so " * 30], ["so"], "13a", 99).max_characters == 90


def test_styles_are_told_from_languages():
    spanish = ["Deberías ir.", "Me gusta.", "Nos gusta.", "Te gusta el té."]
    assert TextProfile.of(SOURCES, TARGETS, "13a").same_language
    assert not TextProfile.of(SOURCES, spanish, "13a").same_language
    assert TextProfile.of(["今日は雨だよ"], ["今日は雨です"], "char").same_language
    assert not TextProfile.of(["今日は雨だよ"], ["It is raining today"], "13a").same_language


def test_a_kind_is_taught_by_several_spans_and_not_by_one_frequent_one():
    def dropping(emoji):
        return TextProfile.of([f"so good {e}" for e in emoji], ["so good"] * len(emoji), "13a")

    assert dropping("🙂🎉🔥").teaches("emoji", "dropped")
    assert not dropping("🙂🎉🔥").teaches("number", "dropped")
    assert not dropping("🙂🙂🙂").teaches("emoji", "dropped")
    assert dropping("🙂🙂🙂").edited_words == {"🙂"}
