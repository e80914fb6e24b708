import json
import subprocess
import sys
from importlib.util import find_spec

import pytest
import toy

import stylejax

SERVE = """
import json, os, sys
os.environ.pop("XLA_FLAGS", None)  # TensorFlow has an XLA of its own
sys.modules["stylejax"] = sys.modules["jax"] = None
import tensorflow as tf, tensorflow_text
serve = tf.saved_model.load(sys.argv[1]).signatures["serving_default"]
print(json.dumps([text.decode() for text in serve(text=json.load(sys.stdin))["output"].numpy()]))
try:
    serve(text=["word " * 2000])
except tf.errors.InvalidArgumentError as error:
    print("Split texts" in error.message)
"""


@pytest.mark.skipif(not find_spec("tensorflow_text"), reason="has no wheel for this platform")
def test_a_savedmodel_writes_what_rewrite_does(train, tmp_path):
    train(data__both_ways=True, finetune__steps=100)
    out = tmp_path / "served"
    toy.command(
        "export", f"--model={tmp_path / 'run'}", "--format=savedmodel", f"--out={out}", "--to=plain"
    )

    lines = [
        *map(toy.styled, toy.sentences(10, 4)),
        "",
        " \t",
        "  the old hound!\u3000",
        "qzx " * 15,
    ]
    done = subprocess.run(
        [sys.executable, "-c", SERVE, out], input=json.dumps(lines), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    served, refused = done.stdout.splitlines()
    expected = stylejax.load(tmp_path / "run", to="plain").rewrite(lines)
    assert json.loads(served) == expected != lines
    assert refused == "True"
