import pytest

from stylejax.data.forms import one_line


@pytest.mark.parametrize(
    ("saved", "typed"),
    [
        (" a \r\n\n b\rc\u2028d\x85", "a b c d"),
        ("cafe\u0301 \u1112\u1161\u11ab", "café 한"),
        ("got\xa015\xa0of\xa0them,\xa0@\xa07", "got 15 of them, @ 7"),
    ],
)
def test_an_example_is_the_same_however_it_was_saved(saved, typed):
    assert one_line(saved) == typed


@pytest.mark.parametrize(
    "text",
    ["ok 🙂  BZÖ …\t“don’t” ｆ", "«\xa010\xa0000\xa0»\xa0!", "\ufa19田", "👩\u200d💻 ❤\ufe0f"],
)
def test_what_may_be_style_or_a_name_stays(text):
    assert one_line(text) == text
