import pytest
import toy

import stylejax
from stylejax import UserError
from stylejax.pipeline import objectives, synthetic
from stylejax.pipeline.config import checked
from stylejax.pipeline.pretraining import chosen_objectives
from stylejax.pipeline.run import Run

RAW = sorted({toy.styled(line) for line in toy.sentences(60, seed=7)})


def foreign(line):
    """Loses the difference between "feline" and "cat", as a pivot language would."""
    return " ".join(word[::-1] for word in line.replace("feline", "cat").split())


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("objectives")
    lines = [toy.styled(line)[:-1] + " !" for line in toy.sentences(300, seed=3)]
    pairs = {
        "forward": [f"{line}\t{foreign(line)}" for line in lines],
        "backward": [f"{foreign(line)}\t{line.replace('feline', 'cat')}" for line in lines],
    }
    found = {"data.train": toy.write_pairs(folder / "pairs.tsv")}
    for way, header in (("forward", "en\txx"), ("backward", "xx\ten")):
        table = toy.write_lines(folder / f"{way}.tsv", [header, *pairs[way]])
        options = {"data.train": table, "data.tokenize": "none", "search.tune": False}
        stylejax.train(stylejax.load_config("sfst", options), folder / way)
        found[f"pretrain.{way}"] = str(folder / way)
    found["data.raw"] = toy.write_lines(folder / "raw.txt", [line[:-1] + " !" for line in RAW])
    return found | {"data.bitext": str(folder / "forward.tsv")}


@pytest.fixture
def make(files, tmp_path):
    def run(objective, **changes):
        overrides = files | {key.replace("__", "."): value for key, value in changes.items()}
        config = stylejax.load_config("small", overrides | {"pretrain.objective": objective})
        run = Run(checked(config), tmp_path, tmp_path / "stages")
        stages = objectives.synthetic_stages(run, chosen_objectives(run))
        return [pair for stage in stages for pair in synthetic.read_synthetic(stage)], run

    return run


@pytest.mark.parametrize("objective", ["roundtrip", "backtranslate"])
def test_the_translated_side_is_the_input_and_the_real_sentence_the_target(make, objective):
    pairs, _ = make(objective)
    assert sum(noisy == clean.replace("feline", "cat") for noisy, clean in pairs) > 0.9 * len(pairs)
    assert any("feline" in clean for _, clean in pairs)


def test_the_roundtrip_command_goes_there_and_back(files):
    models = (f"--{way}={files[f'pretrain.{way}']}" for way in ("forward", "backward"))
    out, _ = toy.command("roundtrip", *models, stdin="the feline likes a tree !\n\n")
    assert out == "the cat likes a tree !\n\n"


def test_backtransfer_undoes_the_style_and_leaves_out_text_in_the_source_style(make, tmp_path):
    raw = toy.write_lines(tmp_path / "mixed.txt", [*RAW, *toy.sentences(40, seed=8)])
    pairs, _ = make("backtransfer", data__raw=raw)
    assert {clean for _, clean in pairs} <= set(RAW) and len(pairs) > 50
    assert sum(toy.styled(noisy) == clean for noisy, clean in pairs) > 0.8 * len(pairs)


def test_a_mix_joins_its_parts_and_the_filter_drops_what_strays(make, tmp_path):
    own = toy.write_lines(tmp_path / "own.tsv", ["noisy\tclean", "teh tree\tthe tree"])
    copied, _ = make("autoencode")
    assert make(f"autoencode+pairs:{own}")[0] == [*copied, ("teh tree", "the tree")]
    strict, _ = make("roundtrip", pretrain__min_similarity=1.0)
    assert strict and not any("feline" in clean for _, clean in strict)


def test_no_held_out_sentence_reaches_pretraining_even_inside_a_paragraph(make, tmp_path):
    test = make("none")[1].main.corpus.test.references[0]
    lines = [test[0].upper(), "", f"Keep this. {test[1].capitalize()} And this.", "Fine."]
    pairs, _ = make("autoencode", data__raw=toy.write_lines(tmp_path / "leaky.txt", lines))
    assert [clean for _, clean in pairs] == ["Keep this.", "And this.", "Fine."]


def test_generation_resumes_after_the_last_finished_chunk(make, monkeypatch):
    monkeypatch.setattr(synthetic, "CHUNK", 25)
    calls = []

    def roundtrip(forward, backward, lines, **options):
        calls.append(lines)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return lines

    monkeypatch.setattr(objectives, "roundtrip", roundtrip)
    with pytest.raises(KeyboardInterrupt):
        make("roundtrip")
    pairs, _ = make("roundtrip")
    assert calls[2] == calls[1]
    assert [clean for _, clean in pairs] == calls[0] + calls[2] + calls[3]


@pytest.mark.parametrize(
    ("objective", "changes", "message"),
    [
        ("autoencode", {"data__raw": ""}, r"needs --config\.data\.raw"),
        ("roundtrip", {"pretrain__backward": ""}, r"needs --config\.pretrain\.backward"),
        ("roundtrip", {"pretrain__forward": "./nowhere"}, "no model in ./nowhere"),
        ("autoencode+rountrip", {}, "Did you mean 'roundtrip'"),
        ("pairs", {}, "pairs:FILE"),
    ],
)
def test_an_objective_without_its_data_is_an_error(make, objective, changes, message):
    with pytest.raises(UserError, match=message):
        make(objective, **changes)
