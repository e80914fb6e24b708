import pytest

from stylejax.errors import UserError
from stylejax.sfst.corpus import Corpus
from stylejax.sfst.model import Transducer
from stylejax.sfst.parse import Parse, parses_of, read_conllu
from stylejax.sfst.phrases import find_phrases, inventory
from stylejax.sfst.settings import SfstSettings
from stylejax.sfst.train import train_transducer

VERBS = ["see", "like", "want", "find", "paint", "sell"]
LINES = [f"{verb} the red car" for verb in VERBS] + ["see the old boat"]


def conllu(lines):
    """Each line is a verb, a determiner, an adjective and a noun."""
    syntax = [("VERB", 0, "root"), ("DET", 4, "det"), ("ADJ", 4, "amod"), ("NOUN", 1, "obj")]
    return "".join(
        "".join(
            f"{i}\t{word}\t_\t{tag}\t_\t_\t{head}\t{relation}\t_\t_\n"
            for i, (word, (tag, head, relation)) in enumerate(
                zip(line.split(), syntax, strict=True), 1
            )
        )
        + "\n"
        for line in lines
    )


@pytest.mark.parametrize(
    ("threshold", "expected"), [(1, sorted(LINES)), (3, ["the red car"]), (7, [])]
)
def test_groups_grow_while_they_are_frequent(threshold, expected):
    corpus = Corpus.of(map(str.split, LINES))
    opens = find_phrases(corpus, read_conllu(conllu(LINES), "test"), threshold)
    assert sorted(map(" ".join, inventory(corpus, opens))) == expected


def test_a_contraction_is_one_word():
    rows = [("1", "sal", 0), ("2-3", "del", "_"), ("2", "de", 4), ("3", "el", 4), ("4", "mar", 1)]
    text = "# comment\n" + "".join(f"{i}\t{w}\t_\t_\t_\t_\t{h}\t_\t_\t_\n" for i, w, h in rows)
    assert read_conllu(text, "test") == [Parse(["sal", "del", "mar"], [-1, 2, 0])]


def test_bad_parses_are_named(tmp_path):
    with pytest.raises(UserError, match="line 1"):
        read_conllu("plain text", "test")
    (tmp_path / "parses").write_text(conllu(LINES[1:]))
    with pytest.raises(UserError, match="see the red car"):
        parses_of(LINES, "13a", str(tmp_path / "parses"), "")


def test_decoding_needs_no_parser_and_falls_back_to_words(tmp_path):
    targets = [" ".join(word[::-1] for word in line.split()) for line in LINES]
    (tmp_path / "parses").write_text(conllu(LINES))
    (tmp_path / "links").write_text("0-0 1-1 2-2 3-3\n" * len(LINES))
    settings = SfstSettings(
        unit="phrase",
        phrase_threshold=3,
        source_conllu=str(tmp_path / "parses"),
        alignments=str(tmp_path / "links"),
    )
    train_transducer(LINES, targets, "13a", settings).save(tmp_path / "model")
    (tmp_path / "parses").unlink()
    transducer = Transducer.load(tmp_path / "model")
    assert str(tmp_path) not in (tmp_path / "model" / "transducer.json").read_text()
    assert ["eht", "der", "rac"] in transducer.outputs
    found = transducer.translate(["want the red car", "sell the red boat", "car"])
    assert [best[0][0] for best in found] == ["tnaw eht der rac", "lles eht der taob", "rac"]


def test_udpipe_learns_from_a_treebank(tmp_path):
    pytest.importorskip("ufal.udpipe")
    (tmp_path / "bank.conllu").write_text(conllu(LINES * 20))
    parses = parses_of(["like the old car"], "13a", "", str(tmp_path / "bank.conllu"))
    assert parses == [Parse(["like", "the", "old", "car"], [-1, 3, 3, 0])]
