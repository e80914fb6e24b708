"""Process-wide settings, and the precision that suits the hardware."""

import functools
import os
from pathlib import Path

import jax

from stylejax.runtime.memory import keep_freed_memory

PRECISIONS = ("auto", "float32", "bfloat16")
LARGE_WIDTH = 512


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "stylejax")


@functools.cache
def prepare() -> None:
    """Call before the first computation."""
    if not jax.config.values["jax_compilation_cache_dir"]:
        jax.config.update("jax_compilation_cache_dir", str(cache_folder() / "compiled"))
        jax.config.update("jax_compilation_cache_max_size", 2 << 30)
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.2)
    keep_freed_memory()


def training_dtype(precision: str) -> str:
    """`auto` is bfloat16 wherever the hardware multiplies it natively."""
    if precision != "auto":
        return precision
    device = jax.devices()[0]
    if device.platform == "cpu":
        cpu = Path("/proc/cpuinfo")
        native = cpu.exists() and "avx512_bf16" in cpu.read_text()
    else:
        native = float(getattr(device, "compute_capability", 8)) >= 8
    return "bfloat16" if native else "float32"


def is_heavy(width: int) -> bool:
    """Whether search is bound by arithmetic, and so gains most from doing less of it."""
    return width >= LARGE_WIDTH and jax.default_backend() == "cpu"


def search_dtype(precision: str, width: int = 0, beam: int = 1) -> str:
    """On a CPU, `auto` is float32, in which no output depends on the rest of its batch, except
    for the one case that is slow enough to matter: beam search with a large model."""
    is_exact = jax.default_backend() == "cpu" and not (is_heavy(width) and beam > 1)
    return "float32" if precision == "auto" and is_exact else training_dtype(precision)
