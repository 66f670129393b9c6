"""Keeps the resident size near what is in use. glibc holds on to freed memory, in an arena for each thread."""

import ctypes
import gc

_M_ARENA_MAX = -8
_ALLOCATIONS_BETWEEN_COLLECTIONS = 10_000
_libc = ctypes.CDLL(None)


def use_one_arena() -> None:
    if hasattr(_libc, "mallopt"):
        _libc.mallopt(_M_ARENA_MAX, 1)


def settle() -> None:
    """Once all is loaded. Or each full collection would walk the modules again, and indexing sets off many."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)


def release_freed_memory() -> None:
    if hasattr(_libc, "malloc_trim"):
        _libc.malloc_trim(0)
