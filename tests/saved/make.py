"""Trains the tiny models of a new format: `PYTHONPATH=tests python tests/saved/make.py`.

Never run it for a format that has been released. Those models have to stay as they were saved.
"""

import json
import shutil
import tempfile
from pathlib import Path

import checkpoints
import encoders
import toy

import stylejax
from stylejax.runtime.saved import FORMAT

LINES = toy.sentences(4, seed=11)
NEURAL = {"finetune.steps": 300, "finetune.shapes": 1, "finetune.learning_rate": 0.01}
NEURAL |= {"search.tune": False, "search.beam": 2}
OWN = toy.TINY | NEURAL | {"model.width": 16, "model.hidden": 16, "model.state": 16}
HUB = NEURAL | {"finetune.epochs": 0, "finetune.frozen": ""}
HUB |= {"finetune.learning_rate": 0.004, "finetune.warmup": 50, "finetune.dropout": 0}


def recipes(scratch):
    for family in ("transformer", "lstm", "conv"):
        yield family, "small", OWN | {"model.family": family}
    yield "sfst", "sfst", {}
    for kind in ("bart", "marian", "flan-t5"):
        yield kind, f"pretrained:{checkpoints.save(kind, scratch / kind, noise=0.05)}", HUB


def main(scratch, folder):
    pairs, expected = toy.write_pairs(scratch / "pairs.tsv"), {}
    for name, config, overrides in recipes(scratch):
        stylejax.train(
            stylejax.load_config(config, overrides | {"data.train": pairs}), scratch / "run"
        )
        shutil.copytree(scratch / "run" / "model", folder / name)
        ranked = stylejax.load(folder / name).candidates(LINES)
        expected[name] = [[best.output, best.score] for (best,) in ranked]

    scored = encoders.write_ratings(scratch / "scored.tsv")
    overrides = {"data.train": scored, "init": encoders.save("bert", scratch / "bert")}
    stylejax.train(stylejax.load_config("evaluator:style", overrides), scratch / "run")
    shutil.copytree(scratch / "run" / "model", folder / "evaluator")
    expected["evaluator"] = stylejax.evaluate(LINES, LINES, style=folder / "evaluator")["style"]
    (folder / "expected.json").write_text(json.dumps({"lines": LINES, **expected}, indent=1) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), Path(__file__).with_name(f"format-{FORMAT}"))
