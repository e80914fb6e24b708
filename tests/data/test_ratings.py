import pytest
import toy

from stylejax.data.ratings import load_ratings
from stylejax.errors import UserError


def write(prefix, **files):
    for name, lines in files.items():
        toy.write_lines(prefix.with_suffix(f".{name}"), lines)
    return str(prefix)


def test_a_folder_gives_its_own_splits(tmp_path):
    for number, split in enumerate(("train", "dev", "test")):
        write(tmp_path / split, a=[split], b=["other"], score=[number])
    splits = load_ratings("meaning", str(tmp_path))
    assert [each.texts for each in splits] == [[(n, "other")] for n in ("train", "dev", "test")]
    assert [each.scores for each in splits] == [[0], [1], [2]]


def test_held_out_texts_keep_their_scores_and_stay_out_of_training(tmp_path):
    rows = [f"{n},x,text {n}" for n in range(30)] * 2
    table = toy.write_lines(tmp_path / "scores.csv", [" Score,note,TEXT", *rows])
    train, dev, test = load_ratings("style", table)
    assert (len(train), len(dev), len(test)) == (48, 6, 6)
    assert not set(train.texts) & {*dev.texts, *test.texts}
    assert dev.texts == [(f"text {score:.0f}",) for score in dev.scores]


def test_a_sheet_of_ratings_with_decimal_commas_gaps_and_line_breaks(tmp_path, caplog):
    rows = ["Ratings;", "text;score", '"two\nlines ";3,5', ";", "unrated;", ";2", "NA;1e0"]
    table = toy.write_lines(tmp_path / "my scores.csv", rows)
    held_out = write(tmp_path / "dev", text=["", "x", ""], score=[1, 2, ""])
    train, dev, _ = load_ratings("style", table, held_out, held_out)
    assert (train.texts, train.scores) == ([("two lines",), ("NA",)], [3.5, 1])
    assert "Left out 2" in caplog.text and dev.scores == [1, 2]
    with pytest.raises(UserError, match="row 5, has the score ''"):
        load_ratings("style", table, table, held_out)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a": ["x"], "b": ["y"], "score": [1]}, r"no .*train\.text"),
        ({"text": ["x", "y"], "score": [1, "high"]}, "line 2, has the score 'high'"),
        ({"text": ["x"], "score": ["1,250"]}, "Write a number"),
        ({"text": ["x"], "score": ["nan"]}, "Write a number"),
        ({"text": ["x", "y"], "score": [1]}, "has 2 lines"),
        ({"text": [], "score": []}, "no examples"),
    ],
)
def test_faulty_ratings_are_refused(files, message, tmp_path):
    with pytest.raises(UserError, match=message):
        load_ratings("grammar", write(tmp_path / "train", **files))
