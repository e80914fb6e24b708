import gzip

import pytest

from stylejax.data.corpus import Pairs, load_corpus, read_pairs
from stylejax.errors import UserError


@pytest.fixture
def write(tmp_path):
    def write(files):
        for name, lines in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            content = "".join(line + "\n" for line in lines).encode()
            (tmp_path / name).write_bytes(gzip.compress(content) if ".gz" in name else content)
        return tmp_path

    return write


def numbered(prefix, count):
    return {f"{prefix}.{side}": [f"{side} {i}" for i in range(count)] for side in ("old", "new")}


def test_a_prefix_with_further_references_in_numeric_order(write):
    names = ["my set.old.gz", "my set.new", "my set.new.10", "my set.new.2"]
    folder = write({name: [name] for name in names})
    expected = ("old", "new", Pairs(names[:1], [["my set.new"], [names[3]], [names[2]]]))
    assert read_pairs(folder / "my set", "old", None) == expected
    assert read_pairs(folder / "my set", "", "new") == expected


def test_only_numbered_references_in_files_and_in_columns(write):
    folder = write({"p.a": ["x"], "p.b.0": ["y"], "p.b.1": ["z"], "t.csv": ["a,b.0,b.1", "x,y,z"]})
    for path in ("p", "t.csv"):
        assert read_pairs(folder / path, "a") == ("a", "b", Pairs(["x"], [["y"], ["z"]]))


@pytest.mark.parametrize(
    ("path", "names", "message"),
    [
        ("p", [], "new, old.*data.source"),
        ("p", ["old", "modern"], "no file for 'modern'"),
        ("p", ["old", "old"], "both 'old'"),
        ("p.old", ["old", "new"], "without the style"),
        ("absent", ["old", "new"], "Check the path"),
        ("odd", ["old", "new"], "odd.old has 3 lines.*odd.new has 2"),
    ],
)
def test_mistakes_name_the_cause(write, path, names, message):
    folder = write({**numbered("p", 3), "odd.old": list("abc"), "odd.new": list("ab")})
    with pytest.raises(UserError, match=message):
        read_pairs(folder / path, *names)


@pytest.mark.parametrize(("source", "target"), [("informal", "formal"), ("formal", "informal")])
def test_gyafc_as_distributed(write, source, target):
    names = ["train/informal", "train/formal"] + [
        f"{split}/{style}{suffix}"
        for split in ("tune", "test")
        for style in ("informal", "formal")
        for suffix in ("", ".ref0", ".ref1", ".ref2", ".ref3")
    ]
    folder = write({name: [name] for name in names})
    corpus = load_corpus(folder, source=source)
    assert corpus.train == Pairs([f"train/{source}"], [[f"train/{target}"]])
    for split, pairs in (("tune", corpus.dev), ("test", corpus.test)):
        assert pairs == Pairs(
            [f"{split}/{source}"], [[f"{split}/{target}.ref{k}"] for k in range(4)]
        )
    assert corpus == load_corpus(folder / "train", folder / "tune", folder / "test", source, target)


@pytest.mark.parametrize(("count", "held_out"), [(3, 1), (10, 1), (50, 5), (30_000, 2000)])
def test_dev_and_test_are_held_out(write, count, held_out):
    corpus = load_corpus(write(numbered("p", count)) / "p", source="old")
    assert (len(corpus.dev), len(corpus.test)) == (held_out, held_out)
    sources = corpus.train.sources + corpus.dev.sources + corpus.test.sources
    assert sorted(sources) == sorted(f"old {i}" for i in range(count))
    assert corpus.dev.references == [[s.replace("old", "new") for s in corpus.dev.sources]]


def test_too_few_pairs_to_hold_out(write):
    with pytest.raises(UserError, match="only 2 different sources"):
        load_corpus(write(numbered("p", 2)) / "p", source="old")


def test_all_rewrites_of_a_source_stay_together(write):
    sources = [form.format(i) for form in ("hi {}", "hi {}", "Hi, {}!") for i in range(40)]
    corpus = load_corpus(write({"p.a": sources, "p.b": sources}) / "p", source="a")
    splits = (corpus.train, corpus.dev, corpus.test)
    numbers = [{source.split()[1].strip("!") for source in split.sources} for split in splits]
    assert [len(group) for group in numbers] == [32, 4, 4]


def test_a_sample_changes_neither_dev_nor_test(write):
    path = write(numbered("p", 200)) / "p"
    small, large, whole = (load_corpus(path, source="old", max_pairs=n) for n in (10, 50, 0))
    assert [len(corpus.train) for corpus in (small, large, whole)] == [10, 50, 160]
    assert set(small.train.sources) < set(large.train.sources)
    assert (small.dev, small.test) == (whole.dev, whole.test)
    assert load_corpus(path, source="old", seed=1).dev != whole.dev


def test_empty_sides_leave_train_only(write, caplog):
    path = write({"p.a": ["one", " ", "three"], "p.b": ["1", "2", ""]}) / "p"
    corpus = load_corpus(path, path, path, "a", "b")
    assert corpus.train == Pairs(["one"], [["1"]])
    assert corpus.dev == corpus.test == Pairs(["one", "", "three"], [["1", "2", ""]])
    assert "Left out 2 training pairs" in caplog.text


def test_dev_follows_the_names_of_train_and_not_its_own_order(write):
    folder = write({"train.csv": ["a,b", "x,y"], "dev.csv": ["B,A", "v,u"]})
    corpus = load_corpus(folder / "train.csv", folder / "dev.csv", folder / "dev.csv")
    assert corpus.dev == Pairs(["u"], [["v"]])


def test_flat_gives_a_pair_for_each_reference():
    assert Pairs(["a", "b"], [["1", "2"], ["3", ""]]).flat() == (["a", "a", "b"], ["1", "3", "2"])


def test_extra_corpora_join_training_without_held_out_sources(write):
    more = {"old": ["more", "Old, 0!", "half"], "new.0": ["a", "b", ""], "new.1": ["c", "d", ""]}
    folder = write(
        {f"more/train.{side}": lines for side, lines in more.items()}
        | numbered("more/test", 9)
        | numbered("held", 1)
        | {"p.old": ["own"], "p.new": ["mine"], "t.csv": ["new,old", "y,x"]}
    )
    splits = folder / "p", folder / "held", folder / "held"
    extra = [str(folder / "more"), "", f" {folder / 't.csv'}"]
    corpus = load_corpus(*splits, source="old", extra=extra)
    assert corpus.train == Pairs(["own", "more", "x"], [["mine", "a", "y"], ["", "c", ""]])
    assert len(load_corpus(*splits, source="old", max_pairs=2, extra=extra).train) == 2


def test_extra_corpora_change_neither_dev_nor_test(write):
    folder = write(numbered("p", 50) | numbered("q", 60))
    alone = load_corpus(folder / "p", source="old")
    joined = load_corpus(folder / "p", source="old", extra=[str(folder / "q")])
    assert (joined.dev, joined.test) == (alone.dev, alone.test)
    assert len(joined.train) == 40 + 50


@pytest.mark.parametrize("stem", ["wiki.full.aner", "PWKP_108016.tag.80.aner"])
def test_the_wiki_corpora_as_distributed(write, stem):
    folder = write(
        {
            f"wiki/{stem}.{version}{split}.{role}": [f"{version}{split}.{role}"]
            for version in ("", "ori.")
            for split in ("train", "valid", "test")
            for role in ("src", "dst")
        }
        | {"turk.complex": ["hard"], "turk.simple.0": ["easy"]}
    )
    corpus = load_corpus(folder / "wiki")
    assert (corpus.source, corpus.target) == ("complex", "simple")
    for split, pairs in (("train", corpus.train), ("valid", corpus.dev), ("test", corpus.test)):
        assert pairs == Pairs([f"ori.{split}.src"], [[f"ori.{split}.dst"]])
    assert load_corpus(folder / "wiki", test=folder / "turk").test == Pairs(["hard"], [["easy"]])
    assert load_corpus(folder / "wiki", source="simple").train.sources == ["ori.train.dst"]


@pytest.mark.parametrize("role", ["dst", "tgt"])
def test_files_named_by_role_stand_for_any_styles(write, role):
    path = write({"p.src": ["x"], f"p.{role}": ["y"]}) / "p"
    assert read_pairs(path) == ("src", role, Pairs(["x"], [["y"]]))
    assert read_pairs(path, "old", "new") == ("old", "new", Pairs(["x"], [["y"]]))
    assert read_pairs(path, None, "src") == (role, "src", Pairs(["y"], [["x"]]))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (numbered("dev", 3) | numbered("test", 3), "no train split.*train=.*dev"),
        (numbered("a.train", 3) | numbered("b.train", 3), "several corpora.*a.train or .*b.train"),
    ],
)
def test_a_folder_without_one_train_split(write, files, message):
    with pytest.raises(UserError, match=message):
        load_corpus(write(files), source="old")
