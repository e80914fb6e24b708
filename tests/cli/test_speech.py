import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
import spoken

import stylejax
from stylejax.cli.main import main

THINGS = {"key": "llave", "bill": "cuenta", "bag": "bolsa", "bags": "bolsas"}
VERBS = {"Bring": "Traiga", "Take": "Tome", "Show": "Muestre"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("speech")
    pairs = [f"{v} my {t}.\t{VERBS[v]} mi {THINGS[t]}.\n" for v in VERBS for t in THINGS]
    (folder / "pairs.tsv").write_text("en\tes\n" + "".join(pairs * 3))
    (folder / "held.tsv").write_text("en\tes\nTake.\tTome.\n")
    splits = {"train": "pairs.tsv", "dev": "held.tsv", "test": "held.tsv"}
    data = {f"data.{split}": str(folder / name) for split, name in splits.items()}
    stylejax.train(stylejax.load_config("sfst", data | {"search.tune": False}), folder / "run")
    (folder / "labels").write_text("\n".join(spoken.LABELS))
    return folder


@pytest.fixture
def speech(folder, monkeypatch, capsys):
    def run(*arguments):
        main(["speech", "--model=run", *arguments])
        return capsys.readouterr().out.splitlines()

    monkeypatch.chdir(folder)
    return run


def test_each_audio_file_gives_a_line(speech, folder):
    pytest.importorskip("transformers")
    spoken.save_wav2vec2(folder / "acoustic")
    soundfile.write("noise.flac", np.random.default_rng(0).normal(0, 0.1, (8_000, 2)), 8_000)
    soundfile.write("silence.wav", np.zeros(44_100), 44_100)
    soundfile.write("click.wav", np.array([0, 1.0, 0]), 16_000)
    lines = speech("--acoustic=acoustic", "silence.wav", "noise.flac", "click.wav")
    assert list(map(bool, lines)) == [False, True, False]


def test_emissions_of_another_model_and_of_any_length(speech):
    np.save("short.npy", spoken.emissions("bring my key") + 7)  # logits
    np.save("long.npy", spoken.emissions("take my bag /show my bill /" * 30))
    short, long = map(json.loads, speech("--alphabet=labels", "--json", "short.npy", "long.npy"))
    assert np.isfinite(short.pop("score"))
    assert list(short.values()) == ["short.npy", "Bring my key.", "Traiga mi llave."]
    assert long["output"] == " ".join(["Tome mi bolsa. Muestre mi cuenta."] * 30)


def test_tuning_corrects_weights_that_do_not_suit_the_acoustic_model(speech):
    emissions = spoken.emissions("take my bag")
    emissions[-1, spoken.LABELS.index("S")] = -2.0  # the default letter bonus believes this hiss
    np.save("dev.npy", emissions)
    Path("dev.es").write_text("Tome mi bolsa.\r\n\r\n", "utf-16-le")
    assert speech("--alphabet=labels", "dev.npy") == ["Tome mi bolsas."]
    Path("labels16").write_text(Path("labels").read_text(), "utf-16-le")
    tuned = speech("--alphabet=labels16", "--tune=dev.es", "--encoding=utf-16le", "dev.npy")
    Path("weights.json").write_text(*tuned)
    assert speech("--alphabet=labels", "--weights=weights.json", "dev.npy") == ["Tome mi bolsa."]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("pairs.tsv", "pairs.tsv cannot be read as audio"),
        ("--alphabet=labels pairs.tsv", "not a .npy file"),
        ("--alphabet=labels missing.npy", "missing.npy cannot be read"),
        ("--alphabet=labels turned.npy", r"shape \(frames, 29\)"),
        ("--alphabet=labels linear.npy", "logarithms"),
        ("--alphabet=labels --blank=29 turned.npy", "there are 29 labels"),
        ("--alphabet=labels --tune=held.tsv turned.npy", "2 lines for 1 recordings"),
        ("--alphabet=labels --weights=typo.json turned.npy", "word_bonus"),
        ("--alphabet=labels --pronunciations=labels turned.npy", "nothing after '<pad>'"),
        ("--alphabet=labels --beam=0 turned.npy", "beam must be"),
    ],
)
def test_mistakes_are_explained(speech, arguments, message):
    np.save("turned.npy", spoken.emissions("my").T)
    np.save("linear.npy", np.exp(spoken.emissions("my")))
    Path("typo.json").write_text('{"word_bonsu": 1}')
    with pytest.raises(SystemExit, match=message):
        speech(*arguments.split())
