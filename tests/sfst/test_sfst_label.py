import numpy as np
import pytest

from stylejax.errors import UserError
from stylejax.sfst.align import align, read_pharaoh
from stylejax.sfst.corpus import Corpus
from stylejax.sfst.label import label
from stylejax.sfst.tokens import Tokenizer


def labelled(tmp_path, source_line, target_line, links, longest=6):
    """The segments of one pair as (source, output), without END."""
    source, target = (Corpus.of([line.split()]) for line in (source_line, target_line))
    (tmp_path / "links").write_text(links)
    links = read_pharaoh(tmp_path / "links", [(source_line, target_line)], source, target)
    segments = label(source, target, links, longest)
    return [
        (
            " ".join(source.vocabulary[i] for i in segments.source[segments.segment == k]),
            " ".join(target.vocabulary[i] for i in segments.target[segments.owner == k]),
        )
        for k in range(segments.segment[-1])
    ]


@pytest.mark.parametrize(
    ("source", "target", "links", "expected"),
    [
        ("a b c", "A C B", "0-0 1-2 2-1", [("a", "A"), ("b c", "C B")]),
        ("a b", "A X B", "0-0 1-2", [("a", "A"), ("b", "X B")]),
        ("a b", "A B X", "0-0 1-1", [("a", "A"), ("b", "B X")]),
        ("a b c", "A C", "0-0 2-1", [("a", "A"), ("b", ""), ("c", "C")]),
        ("a b c", "A X C", "0-0 2-2", [("a", "A"), ("b", "X"), ("c", "C")]),
        ("a b", "X", "0-0 1-0", [("a b", "X")]),
        ("a", "X Y", "\n", [("a", "X Y")]),
    ],
)
def test_segments_are_the_smallest_monotone_pieces(tmp_path, source, target, links, expected):
    assert labelled(tmp_path, source, target, links) == expected


def test_a_far_link_is_dropped_rather_than_bind_the_sentence(tmp_path):
    segments = labelled(tmp_path, "a b c d", "B C D A", "0-3 1-0 2-1 3-2", longest=3)
    assert segments == [("a", ""), ("b", "B"), ("c", "C"), ("d", "D A")]


@pytest.mark.parametrize("links", ["0-5", "0:1", "0-0\n0-0"])
def test_bad_pharaoh_files_are_named(tmp_path, links):
    with pytest.raises(UserError, match="links"):
        labelled(tmp_path, "a b", "A B", links)


@pytest.mark.parametrize("aligner", ["eflomal", "ibm4"])
def test_identical_words_align_in_a_rewrite(rewrites, aligner):
    source, target = (Corpus.of(map(Tokenizer("13a").split, side)) for side in rewrites)
    left, right = align(source, target, aligner, monolingual=True)
    pairs = (
        np.array(source.vocabulary)[source.ids[left]],
        np.array(target.vocabulary)[target.ids[right]],
    )
    assert (pairs[1][pairs[0] == "river"] == "river").all()
    assert (pairs[0] == "river").sum() == sum("river" in line for line in rewrites[0])
