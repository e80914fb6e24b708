from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stylejax.rewriting.profile import TextProfile
from stylejax.rewriting.protection import protect
from stylejax.rewriting.spans import join, to_tokens

PAIRS = {
    "pls call Anna now": "Please call Anna now.",
    "u know the LORD": "You know Yahweh.",
    "see u at the shop": "See you at the shop.",
    "i want 2 go": "I want to go.",
    "tell him it is in the mail": "Tell him it is in the mail.",
}
PROFILE = TextProfile.of(list(PAIRS), list(PAIRS.values()), "13a")
URL = "https://example.org/a_(b)?x=1&y=2"


@pytest.mark.parametrize(
    ("source", "output", "restored"),
    [
        (f"see {URL} pls", "Please see https://exmple.org/a?x=1.", f"Please see {URL}."),
        (f"see {URL} now", "See https : // example . org/a_(b)?x=1&y now.", f"See {URL} now."),
        (f"see {URL}", "See.", f"See {URL}."),
        (f"see {URL} now", "See it now.", f"See {URL} now."),
        ("mail jo.b@example.com pls", "Mail jo.@exam.com please.", "Mail jo.b@example.com please."),
        ("tell @jo_b now", "Tell @job now.", "Tell @jo_b now."),
        ("pls call Zbigniew now", "Please call Zbig niw now.", "Please call Zbigniew now."),
        ("pls call Zbigniew now", "Please call Anna now.", "Please call Zbigniew now."),
        ("pls call Zbigniew now", "Please call now.", "Please call Zbigniew now."),
        ("it is Okonkwo's", "It is Okonko's.", "It is Okonkwo's."),
        ("Zbigniew is in", "Zbignew is in.", "Zbigniew is in."),
        ("Zbigniew is in", "is in.", "Zbigniew is in."),
        ("i owe 4,711.50 now", "I owe 471.5 now.", "I owe 4,711.50 now."),
        ("at 5pm see u", "See you at 6pm.", "See you at 5pm."),
        ("it is 4.5 now", "It is 45 now.", "It is 4.5 now."),
        ("it is 4.5 now", "It is 4 . 5 now.", "It is 4.5 now."),
        ("at 7 30 in room 12", "At 7:30 in room 13.", "At 7:30 in room 12."),
        ("meet at 7 30", "Meet at about 8:15.", "Meet at about 7 30."),
        ("meet at 7 30", "Meet at about 8:30.", "Meet at about 7 30."),
        ("it is 5 and 5", "It is 5 and 6.", "It is 5 and 5."),
        ("from 10 to 20", "From 11 to 21.", "From 10 to 20."),
        ("it is $35 now", "It is now.", "It is $35 now."),
        ("call 555-0199 now", "Call now.", "Call 555-0199 now."),
        ("see u 👩‍🔧", "See you 👩.", "See you 👩‍🔧."),
        ("see u 🙂🎉", "See you.", "See you 🙂🎉."),
        ("会議は15時だよ", "会議は5時です", "会議は15時です"),
        ("会議は15時だよ", "会議は時です", "会議は15時です"),
    ],
)
def test_accidents_are_undone(source, output, restored):
    assert protect(source, output, PROFILE) == (restored, set())


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("pls call Zbigniew at 1,000", "At 1000, please call ZBIGNIEW."),
        ("tell Zbigniew it is Zbigniew", "Tell Zbigniew it is him."),
        ("i know the LORD", "I know Yahweh."),
        ("it is gr8", "It is great."),
        ("at 5pm", "At 5 pm."),
        ("at 5pm", "At 5 p.m."),
        ("at 5pm", "At 5:00 p.m."),
        ("meet at 7 30", "meet at 7:30"),
        ("meet at 730", "Meet at 7:30."),
        ("from 7 00 to 7 30pm", "From 7:00 to 7:30 p.m."),
        ("it is 1000", "It is 1,000."),
        ("it is 1 000 000", "It is 1,000,000."),
        ("it is $5", "It is $5.00."),
        ("call 2025550199", "Call (202) 555-0199."),
        ("Pls go", "Please go."),
        ("it is SOOO GOOOD", "It is very good."),
    ],
)
def test_style_edits_are_left_alone(source, output):
    assert protect(source, output, PROFILE) == (output, set())


@pytest.mark.parametrize(
    ("source", "output", "flag"),
    [
        ("pls call Anna now", "Please call now.", "name_changed"),
        ("i want 2 go", "I want to go.", "number_changed"),
        ("i want 7 now", "I want seven now.", "number_changed"),
        ("meet at 7 or 30", "meet at about 7:30", "number_changed"),
        ("see u", "See you at 10.", "number_changed"),
        ("see u", "See you 🙂", "emoji_changed"),
    ],
)
def test_what_may_be_meant_is_only_flagged(source, output, flag):
    assert protect(source, output, PROFILE) == (output, {flag})


def test_a_style_that_drops_emoji_may_drop_new_ones_but_not_numbers():
    sources = [f"see u {emoji}" for emoji in "🙂🎉🔥"]
    profile = TextProfile.of(sources, ["See u."] * 3, "13a")
    assert protect("see u at 10 🦊", "See u at 11.", profile) == ("See u at 10.", {"emoji_changed"})


def test_a_translation_is_only_flagged():
    translator = replace(PROFILE, same_language=False)
    output = "Llama a Zbignew a las 11."
    flags = {"name_changed", "number_changed"}
    assert protect("call Zbigniew at 10", output, translator) == (output, flags)
    assert protect("it is 1,000.5", "Es 1.000,5", translator)[1] == set()


@settings(derandomize=True, deadline=None)
@given(st.text())
def test_tokens_join_to_the_text(text):
    assert join(to_tokens(text)) == text.rstrip()


SPANS = [URL, "jo@example.com", "4711", "38", "🙂", "🦊"]
SENTENCES = st.lists(st.sampled_from([*SPANS, "Zbigniew", "see", "you", "now", ","]), min_size=1)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(SENTENCES, SENTENCES)
def test_no_span_is_lost_without_a_flag(source, output):
    restored, flags = protect(" ".join(source), " ".join(output), PROFILE)
    assert flags or all(restored.count(span) == source.count(span) for span in SPANS)
