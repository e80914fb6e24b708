"""Process-wide settings, and the precision that suits the hardware."""

import ctypes
import functools
import os
import platform
from importlib.util import find_spec
from pathlib import Path

import jax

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
    if _keeps_memory():
        _keep_freed_memory()


def release_memory_if_short() -> None:
    """A large model leaves gigabytes of holes in the memory that is kept."""
    if _keeps_memory():
        resident = int(Path("/proc/self/statm").read_text().split()[1])
        if resident > os.sysconf("SC_PHYS_PAGES") / 2:
            ctypes.CDLL(None).malloc_trim(0)


@functools.cache
def _keeps_memory() -> bool:
    # Asking JAX for its backend would start the threads that the setting has to precede.
    accelerated = any(find_spec(plugin) for plugin in ("jax_plugins", "libtpu"))
    return platform.libc_ver()[0] == "glibc" and not accelerated


def _keep_freed_memory() -> None:
    """XLA allocates its scratch memory anew for every call. By default glibc hands such large
    blocks back to the kernel, and a small model spends a third of its time in page faults."""
    trim_threshold, mmap_max, arena_max, never = -1, -4, -8, -1
    mallopt = ctypes.CDLL(None).mallopt
    for option, value in ((trim_threshold, never), (mmap_max, 0), (arena_max, 1)):
        mallopt(option, value)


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


def search_dtype(precision: str, width: int = 0, beam: int = 1) -> str:
    """On a CPU, `auto` is float32, in which no output depends on the rest of its batch, except
    for the one case that is slow enough to matter: beam search with a large model."""
    is_heavy = width >= LARGE_WIDTH and beam > 1
    if precision == "auto" and jax.default_backend() == "cpu" and not is_heavy:
        return "float32"
    return training_dtype(precision)
