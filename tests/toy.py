"""A toy style and tiny models, shared by the tests."""

import random
import subprocess
import sys

import jax
import numpy as np

from stylejax.models.families import FAMILIES
from stylejax.models.interface import Architecture, initial_params

_WORDS = "the a cat dog bird sees likes finds follows red old small house tree river and near"
PLAIN = _WORDS.split()
STYLE = {"cat": "feline", "dog": "hound", "sees": "beholds", "small": "very little"}

# Overrides that make `small` train in seconds.
TINY = {
    "vocabulary.size": 400,
    "model.width": 32,
    "model.heads": 2,
    "model.hidden": 64,
    "model.state": 32,
    "model.encoder_layers": 1,
    "search.fallback": False,
    "search.tune": False,
    "finetune.scratch_factor": 1,
    **{f"{stage}.optimizer": "adam" for stage in ("pretrain", "finetune")},
    **{f"{stage}.batch_tokens": 256 for stage in ("pretrain", "finetune")},
    **{f"{stage}.learning_rate": 0.01 for stage in ("pretrain", "finetune")},
    **{f"{stage}.shapes": 1 for stage in ("pretrain", "finetune")},
    **{f"{stage}.steps": 20 for stage in ("pretrain", "finetune")},
}


def sentences(count, seed):
    generator = random.Random(seed)
    return [" ".join(generator.sample(PLAIN, generator.randint(3, 7))) + "." for _ in range(count)]


def styled(sentence):
    words = sentence.removesuffix(".").split()
    return " ".join(STYLE.get(word, word) for word in words) + "!"


def write_lines(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return str(path)


def write_pairs(path, count=300, seed=0, header="plain\tgrand", rewrite=styled):
    return write_lines(path, [header, *(f"{s}\t{rewrite(s)}" for s in sentences(count, seed))])


def flags(overrides):
    return [f"--config.{key}={value}" for key, value in overrides.items()]


COMMAND = [sys.executable, "-m", "stylejax"]


def command(*arguments, stdin="", status=0, **options):
    """Runs `stylejax` as a process of its own."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], input=stdin.encode(), capture_output=True, **options
    )
    out, err = done.stdout.decode(), done.stderr.decode()
    assert done.returncode == status and "Traceback" not in err, err
    return out, err


def random_model(family="transformer", copying=True, vocabulary_size=12, seed=0, **options):
    """With noise on every weight, so that no zero or one hides a mistake."""
    architecture = Architecture(
        family=family,
        vocabulary_size=vocabulary_size,
        width=16,
        heads=2,
        hidden=24,
        state=20,
        encoder_layers=2,
        decoder_layers=2,
        copy_head=copying,
        copy_prior=copying,
        local_attention=copying,
    )
    model = FAMILIES[family](architecture, **options)
    shapes = jax.eval_shape(lambda: initial_params(model, jax.random.key(0)))
    generator = np.random.default_rng(seed)
    return model, jax.tree.map(
        lambda x: jax.numpy.asarray(generator.normal(0, 0.4, x.shape)), shapes
    )
