"""Has glibc keep the scratch memory that XLA allocates anew for every call on a CPU.

By default it hands such large blocks back to the kernel, and a small model spends a third of its
time in page faults.
"""

import ctypes
import functools
import mmap
import os
import platform
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import jax

_TRIM_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -4, -8
_LARGE = 2 << 30  # bytes


def keep_freed_memory() -> None:
    """Call before JAX starts its threads."""
    if not _applies():
        return
    libc = ctypes.CDLL(None)
    for option, value in ((_TRIM_THRESHOLD, -1), (_MMAP_MAX, 0), (_ARENA_MAX, 1)):
        libc.mallopt(option, value)
    # Later allocations come from this block, in huge pages. It takes no memory until then.
    libc.malloc.restype = ctypes.c_void_p
    size = ctypes.c_size_t(os.sysconf("SC_PHYS_PAGES") * mmap.PAGESIZE // 2)
    if block := libc.malloc(size):
        libc.malloc(ctypes.c_size_t(1 << 26))  # a fence, or trimming would take the block away
        libc.madvise(ctypes.c_void_p(block & -mmap.PAGESIZE), size, mmap.MADV_HUGEPAGE)
        libc.free(ctypes.c_void_p(block))


def release_spare_memory(pending: Any = None) -> None:
    """Each call of a large model may leave a hole that the next cannot use. Call this between
    them, with the arrays that the last is still computing."""
    if _applies() and _resident() > _LARGE:
        jax.block_until_ready(pending)
        ctypes.CDLL(None).malloc_trim(0)


def _resident() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE


@functools.cache
def _applies() -> bool:
    accelerated = any(find_spec(plugin) for plugin in ("jax_plugins", "libtpu"))
    return platform.libc_ver()[0] == "glibc" and not accelerated
