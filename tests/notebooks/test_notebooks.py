"""Every cell of every notebook runs in a real kernel, whose event loop Orbax has to live with."""

import base64
import io
import json
import os
import re
import subprocess
import sys
from html import escape
from importlib import metadata, util
from pathlib import Path
from types import SimpleNamespace

import nbformat
import numpy as np
import pytest
import soundfile
import spoken
import toy
from jupyter_client import KernelManager
from matplotlib.image import imread
from nbclient import NotebookClient

import stylejax

FOLDER = Path(__file__).parents[2] / "notebooks"
NAMES = sorted(path.stem for path in FOLDER.glob("*.ipynb"))
MARKUP = '<img src=x> & "co"'
QUICK = toy.TINY | {"search.beam": 1, "data.max_dev": 8, "finetune.dropout": 0}


def read(name):
    return nbformat.read(FOLDER / f"{name}.ipynb", as_version=4)


def tagged(notebook, tag):
    (cell,) = (cell for cell in notebook.cells if tag in cell.metadata.get("tags", ()))
    return cell


def defaults(notebook):
    values = {}
    exec(tagged(notebook, "parameters").source, {}, values)
    return values


@pytest.fixture(scope="module")
def kernel(tmp_path_factory, compilation_cache):
    """One for all notebooks, since importing JAX takes as long as running one."""
    home = tmp_path_factory.mktemp("kernel")
    manager = KernelManager(connection_file=str(home / "kernel.json"))
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "IPYTHONDIR": str(home)}
    environment["JAX_DISABLE_MOST_OPTIMIZATIONS"] = "1"  # compiling takes most of the time
    environment.pop("MPLBACKEND", None)
    manager.start_kernel(cwd=home, env=environment)
    yield manager
    manager.shutdown_kernel(now=True)


@pytest.fixture
def run(kernel, tmp_path):
    """Runs a notebook with other settings, then the code `after`, which sets `found`."""

    def run(name, after, **settings):
        notebook = read(name)
        values = defaults(notebook)
        assert set(settings) <= set(values)
        if "OVERRIDES" in settings:  # the notebook's own keys have to be valid too
            settings["OVERRIDES"] = values["OVERRIDES"] | settings["OVERRIDES"]
        lines = [f"{key} = {value!r}" for key, value in (values | settings).items()]
        tagged(notebook, "parameters").source = "\n".join(lines)
        cell = nbformat.v4.new_code_cell
        last = cell(f"{after}\nprint(json.dumps(found))")
        notebook.cells = [cell(f"%reset -f\n%cd -q {tmp_path}"), *notebook.cells, last]
        client = NotebookClient(notebook, km=kernel, timeout=300)
        try:
            client.execute()
        finally:
            client.kc.stop_channels()
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
        shown = [output.data for output in outputs if "data" in output]
        pictures = [base64.b64decode(data["image/png"]) for data in shown if "image/png" in data]
        for number, picture in enumerate(pictures):
            (tmp_path / f"{name}-{number}.png").write_bytes(picture)  # to look at
            assert imread(io.BytesIO(picture))[..., :3].std() > 0.05
        return SimpleNamespace(
            found=json.loads(last.outputs[-1].text),
            pictures=len(pictures),
            html="".join(data.get("text/html", "") for data in shown),
            printed="".join(output.get("text", "") for output in outputs),
        )

    return run


def assert_is_text(page):
    assert escape(MARKUP) in re.sub("</?mark[^>]*>", "", page) and "<img" not in page


def test_train(run, tmp_path):
    pairs = toy.write_pairs(tmp_path / "pairs.tsv")
    raw = toy.write_lines(tmp_path / "raw.txt", map(toy.styled, toy.sentences(100, 1)))
    lines = [f"{line}\t{toy.styled(line)} {MARKUP}" for line in toy.sentences(8, 2)]
    test = toy.write_lines(tmp_path / "test.tsv", ["plain\tgrand", *lines])
    typed = [("the cat sees a dog.", 1), (MARKUP, 0), ("", 1)]
    typing = (
        "found = []\n"
        f"for box.value, strength.value in {typed}:\n"
        "    button.click()\n"
        "    found.append(answer.value)"
    )
    overrides = QUICK | {"data.test": test, "finetune.steps": 100}
    shown = run("train", typing, PAIRS=pairs, RAW=raw, OVERRIDES=overrides)

    results = json.loads((tmp_path / "stylejax-runs/my-style/results.json").read_text())
    assert results["test"]["bleu"] > results["copy"]["bleu"]
    assert list(results["history"]) == ["pretrain", "finetune"]
    assert shown.pictures == 1
    assert_is_text(shown.html)
    rewritten, unchanged, empty = shown.found
    assert re.search("<mark[^>]*>feline beholds</mark>", rewritten)
    assert_is_text(unchanged)
    assert empty.count("<tr>") == 1


def test_roundtrip(run, tmp_path):
    import checkpoints

    forward, backward = (
        str(checkpoints.save("marian", tmp_path / name, noise))
        for name, noise in (("en-de", 0.3), ("de-en", 0.2))
    )
    sentences = ["the cat sees a dog.", MARKUP]
    shown = run(
        "roundtrip",
        "found = [pivots, returned, runs, means]",
        FORWARD=forward,
        BACKWARD=backward,
        SENTENCES=sentences,
        PAIRS=toy.write_pairs(tmp_path / "pairs.tsv", 100),
        RAW=toy.write_lines(tmp_path / "raw.txt", toy.sentences(16, 1)),
        OBJECTIVES=["none", "roundtrip"],
        OVERRIDES=QUICK | {"pretrain.min_similarity": 0},  # random translators keep no words
    )
    pivots, returned, runs, drawn = shown.found
    assert sentences[0] != pivots[0] != returned[0]
    assert_is_text(shown.html)
    assert ["pretrain" in each for each in runs] == [False, True]
    assert drawn == [each["test"]["bleu"]["mean"] for each in runs] and shown.pictures == 1
    (made,) = tmp_path.glob("stylejax-runs/objectives/stages/roundtrip-*/done.json")
    assert json.loads(made.read_text())["pairs"] > 0


def test_the_default_comparison_is_a_valid_sweep(tmp_path):
    values = defaults(read("roundtrip"))
    axes = {"pretrain.objective": values["OBJECTIVES"]}
    assert (
        len(stylejax.Sweep("small", tmp_path, values["OVERRIDES"], values["SEEDS"], axes).jobs) == 4
    )


def test_transducer(run, tmp_path):
    spoken.save_wav2vec2(tmp_path / "acoustic")
    soundfile.write(tmp_path / "me.wav", np.random.default_rng(0).normal(0, 0.1, 16_000), 16_000)
    shown = run(
        "transducer",
        "found = [[label for state in order for _, label in arcs[state]], spoken.output]",
        RECORDING=str(tmp_path / "me.wav"),
        ACOUSTIC="acoustic",
    )
    labels, from_audio = shown.found
    assert {"key : llave", "red : ε", "bag : bolsa roja", "please : por favor"} <= set(labels)
    for source, target in defaults(read("transducer"))["HELD_OUT"].items():
        assert f"{source} → {target}\n" in shown.printed
    assert "traiga la pizza por favor" in shown.printed
    assert "One search: bring the red bag → traiga la bolsa roja\n" in shown.printed
    assert from_audio and "<audio" in shown.html and shown.pictures == 3


@pytest.mark.parametrize("name", NAMES)
def test_a_notebook_has_no_outputs_the_common_setup_and_only_the_public_api(name):
    notebook = read(name)
    nbformat.validate(notebook)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in cells)
    assert tagged(notebook, "setup").source == tagged(read("train"), "setup").source
    assert defaults(notebook)["REPOSITORY"] == defaults(read("train"))["REPOSITORY"]
    code = "\n".join(cell.source for cell in cells)
    assert set(re.findall(r"stylejax\.(\w+)", code)) <= set(stylejax.__all__)
    assert "from stylejax" not in code


@pytest.fixture
def set_up(tmp_path, monkeypatch):
    """Runs the setup cell alone, and returns its variables."""

    def set_up(**settings):
        notebook = read("train")
        variables = defaults(notebook) | {"DRIVE": str(tmp_path / "drive")} | settings
        exec(tagged(notebook, "setup").source, variables)
        return SimpleNamespace(**variables)

    monkeypatch.chdir(tmp_path)
    return set_up


@pytest.fixture
def pip(monkeypatch):
    """A GPU machine without stylejax, and a pip that only takes note."""
    pip = SimpleNamespace(commands=[], returncode=0, stderr="no such repository")
    monkeypatch.setattr(util, "find_spec", lambda name: name == "jax_cuda12_plugin" or None)
    monkeypatch.setattr(subprocess, "run", lambda command, **_: pip.commands.append(command) or pip)
    return pip


def test_the_placeholder_stops_the_installation(set_up, pip):
    with pytest.raises(SystemExit, match="Set REPOSITORY"):
        set_up(REPOSITORY="PUT-THE-REPOSITORY-ADDRESS-HERE")
    assert not pip.commands


def test_installing_upgrades_the_gpu_plugin_too_and_explains_failures(set_up, pip, monkeypatch):
    set_up(REPOSITORY="file://localhost/clone")
    assert pip.commands[0][-3:] == [
        "jax[cuda12]",
        "stylejax[demo] @ git+file://localhost/clone",
        "ipywidgets",
    ]
    monkeypatch.setattr(metadata, "version", lambda _: "99")
    with pytest.raises(SystemExit, match="Restart Python"):
        set_up(REPOSITORY="file://localhost/clone")
    pip.returncode = 1
    with pytest.raises(SystemExit, match="no such repository"):
        set_up(REPOSITORY="file://localhost/clone")


def test_in_colab_an_upload_is_kept_on_drive(set_up, tmp_path, monkeypatch):
    mounted, uploads = [], [{}, {"mine.xlsx": b""}, {"mine (1).CSV": b"a,b"}]
    drive, files = SimpleNamespace(mount=mounted.append), SimpleNamespace(upload=uploads.pop)
    monkeypatch.setitem(sys.modules, "google.colab", SimpleNamespace(drive=drive, files=files))
    kept = tmp_path / "drive/MyDrive/stylejax-runs/pairs.csv"
    for _ in ("at first", "after a disconnect"):
        assert set_up().own_file("pairs.csv") == str(kept) and kept.read_bytes() == b"a,b"
    assert mounted == [str(tmp_path / "drive")] * 2
    for _ in ("another format", "cancelled"):
        with pytest.raises(SystemExit, match=r"Upload one \.csv file"):
            set_up().own_file("other.csv")


def test_outside_colab_a_missing_file_is_explained(set_up):
    with pytest.raises(SystemExit, match=r"There is no stylejax-runs/pairs\.csv"):
        set_up().own_file("pairs.csv")
