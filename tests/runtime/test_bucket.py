"""A stand-in for a bucket: a made-up scheme that only epath can reach, and that cannot rename."""

import pytest
import toy
from etils.epath import backend, gpath

import stylejax
from stylejax.runtime import arrays, files
from stylejax.training import loop

BUCKET = "az://stand-in"


@pytest.fixture
def bucket(tmp_path, monkeypatch):
    root = tmp_path / "bucket"

    def local(path):
        return str(path).replace(BUCKET, str(root))

    class StandIn:
        def __getattr__(self, name):
            assert name not in ("rename", "replace", "glob")
            return lambda path, *a, **k: getattr(backend.os_backend, name)(local(path), *a, **k)

        def open(self, path, mode):
            backend.os_backend.makedirs(local(path).rpartition("/")[0], exist_ok=True)
            return backend.os_backend.open(local(path), mode)

    monkeypatch.setitem(gpath._PREFIX_TO_BACKEND, "az", StandIn())
    monkeypatch.setattr(files, "_BUCKET_PACKAGES", {"az": "etils"})
    # Orbax and tensorboardX have their own ways into a bucket.
    monkeypatch.setattr(arrays, "_address", local)
    writer = loop.SummaryWriter
    monkeypatch.setattr(loop, "SummaryWriter", lambda path, **k: writer(local(path), **k))
    monkeypatch.chdir(tmp_path)
    return root


def test_a_run_lives_in_a_bucket(bucket, tmp_path, caplog):
    overrides = toy.TINY | {
        "data.train": toy.write_pairs(tmp_path / "pairs.tsv"),
        "data.raw": toy.write_lines(tmp_path / "raw.txt", map(toy.styled, toy.sentences(100, 7))),
    }
    config = stylejax.load_config("small", overrides)
    assert stylejax.train(config, f"{BUCKET}/run") == stylejax.train(config, f"{BUCKET}/run")
    assert "Reusing finetune" in caplog.text

    lines = toy.sentences(3, 1)
    outputs = stylejax.load(f"{BUCKET}/run").rewrite(lines)
    assert outputs == stylejax.load(bucket / "run").rewrite(lines)
    assert {path.name for path in tmp_path.iterdir()} == {"bucket", "pairs.tsv", "raw.txt"}
