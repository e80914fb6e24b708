from toy import sentences, styled

from stylejax.data.filters import held_out_test, similar_pairs, source_style_test


def test_held_out_sentences_match_whatever_their_case_and_tokenisation():
    is_held_out = held_out_test(["Well , I don 't know .", "?!"])
    assert is_held_out("well, I don't know")
    assert is_held_out("? !")
    assert not is_held_out("Well, I do know.")
    assert not is_held_out("...")


def test_pairs_that_stray_are_dropped():
    near, far = ("the cat sat down", "The cat lay down"), ("rain fell all day", "The cat lay down")
    assert list(similar_pairs([near, far], 0.4, "13a")) == [near]
    assert list(similar_pairs([near, far], 0.0, "13a")) == [near, far]
    assert list(similar_pairs([("猫が座った", "猫が寝た")], 0.4, "char"))


def test_the_source_style_is_told_from_the_target_style_and_from_other_text():
    sources = sentences(200, 0)
    is_source_style = source_style_test(sources, list(map(styled, sources)), "13a")
    unseen = sentences(50, 1)
    assert all(map(is_source_style, unseen))
    assert not any(map(is_source_style, map(styled, unseen)))
    assert not is_source_style("nothing here was seen")
