"""Several styles in one model, and control of length."""

import pytest
import toy

import stylejax

LONGER = {"finetune__steps": 500, "finetune__evaluate_every": 250, "finetune__dropout": 0}
UNSEEN = toy.sentences(30, seed=99)


def share_right(outputs, expected):
    return sum(a == b for a, b in zip(outputs, expected, strict=True)) / len(outputs)


def test_to_chooses_among_styles_and_directions(train, tmp_path):
    def both(line):
        return f"{toy.styled(line)}\t{line[:-1]}?"

    pairs = toy.write_pairs(tmp_path / "three.tsv", header="plain\tgrand\tasking", rewrite=both)
    styles = {"data__source": "plain", "data__target": "grand", "data__extra_targets": "asking"}
    results = train(data__train=pairs, data__both_ways=True, **styles, **LONGER)
    assert list(results["other_targets"]) == ["asking", "plain"]

    grand, asking = list(map(toy.styled, UNSEEN)), [line[:-1] + "?" for line in UNSEEN]
    for to, lines, expected in [
        (None, UNSEEN, grand),
        ("Asking", UNSEEN, asking),
        ("plain", grand, UNSEEN),
    ]:
        assert share_right(stylejax.load(tmp_path / "run", to=to).rewrite(lines), expected) > 0.8
    with pytest.raises(stylejax.UserError, match="grand or asking or plain"):
        stylejax.load(tmp_path / "run", to="loud")
    with pytest.raises(stylejax.UserError, match=r"data\.control"):
        stylejax.load(tmp_path / "run", length=0.5)


def test_length_chooses_among_several_references(train, tmp_path):
    def references(line):
        return f"{line}\t{line.split()[0]}."

    pairs = toy.write_pairs(tmp_path / "two.tsv", header="a\tb.0\tb.1", rewrite=references)
    train(data__train=pairs, data__control=True, metric="perplexity", **LONGER)
    whole = stylejax.load(tmp_path / "run", length=1.0, change=0.0).rewrite(UNSEEN)
    short = stylejax.load(tmp_path / "run", length=0.2, change=0.8).rewrite(UNSEEN)
    assert share_right(whole, UNSEEN) > 0.8
    assert share_right(short, [f"{line.split()[0]}." for line in UNSEEN]) > 0.8
