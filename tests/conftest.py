import logging
import os

import pytest
import toy

import stylejax

os.environ["HF_HUB_OFFLINE"] = "1"
# Compiling is most of what the tests' tiny models cost.
os.environ["XLA_FLAGS"] = (
    "--xla_backend_optimization_level=0 --xla_cpu_use_fusion_emitters=false "
    "--xla_llvm_disable_expensive_passes=true --xla_cpu_parallel_codegen_split_count=1"
)


@pytest.fixture(scope="session", autouse=True)
def compilation_cache(request):
    """Shared by the processes that tests start, and kept out of the user's own cache."""
    os.environ["XDG_CACHE_HOME"] = str(request.config.rootpath / "build" / "cache")


@pytest.fixture(scope="session", autouse=True)
def logs_reach_pytest():
    """With a level of its own, the logger is left alone and so passes its records on."""
    logging.getLogger("stylejax").setLevel(logging.INFO)


@pytest.fixture
def train(tmp_path):
    """Trains a tiny model on the toy style. `a__b=1` sets the key `a.b`."""
    pairs = toy.write_pairs(tmp_path / "pairs.tsv")

    def run(workdir="run", config="small", **overrides):
        overrides = {key.replace("__", "."): value for key, value in overrides.items()}
        tiny = toy.TINY if config != "sfst" else {}
        loaded = stylejax.load_config(config, tiny | {"data.train": pairs} | overrides)
        return stylejax.train(loaded, tmp_path / workdir)

    return run
