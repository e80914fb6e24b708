import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stylejax.rewriting.profile import TextProfile
from stylejax.rewriting.rewriter import Rewriter
from stylejax.rewriting.spacing import single_spaced, spaced_like

SOURCES = ["so thou art here", "and thou art there"]


class Modernizer:
    def translate(self, sentences, options):
        self.seen = sentences
        return enumerate([(text.replace("thou art", "you are"), 0.0)] for text in sentences)


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ("It is.  And he went", "It is. He went", "It is.  He went"),
        ("1\tAnd he went", "1 he went", "1\the went"),
        ("thee   thou\tye", "you you you", "you   you\tyou"),
        ("the LORD   spake unto him", "Yahweh spoke to him", "Yahweh   spoke to him"),
        ("And  he went  on", "he went", "he went"),
    ],
)
def test_wide_gaps_return_to_their_places(source, output, expected):
    assert spaced_like(source, output) == expected


@settings(derandomize=True, max_examples=200, deadline=None)
@given(*[st.text("ab \t", max_size=20).map(str.strip)] * 2)
def test_only_gaps_change_and_a_copy_gets_all_of_them_back(source, output):
    assert spaced_like(source, output).split() == output.split()
    assert spaced_like(source, single_spaced(source)) == source


def test_a_model_sees_wide_gaps_only_if_its_pairs_had_them():
    line, engine = "so  thou\tart here", Modernizer()
    plain = TextProfile.of(SOURCES, SOURCES, "13a")
    assert Rewriter(engine, plain).rewrite([line]) == ["so  you\tare here"]
    assert engine.seen == ["so thou art here"]
    Rewriter(engine, TextProfile.of([line, SOURCES[1]], SOURCES, "13a")).rewrite([line])
    assert engine.seen == [line]
