"""Small things that make torch and Python faster, and that no lesson is about."""

import contextlib
import ctypes
import functools
import gc
import itertools
import platform
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

__all__ = ["id_table", "inference", "keep_freed_memory", "no_cycle_collection"]

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3


@functools.cache
def keep_freed_memory() -> None:
    """glibc hands big tensors back to the system, and every step then faults them in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_TRIM_THRESHOLD, 256 << 20)


@contextlib.contextmanager
def no_cycle_collection() -> Iterator[None]:
    """Making many small objects sets Python searching the whole corpus for cycles, in vain."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@contextlib.contextmanager
def inference() -> Iterator[None]:
    """For using a trained model: no gradients are tracked."""
    keep_freed_memory()
    with torch.inference_mode(), no_cycle_collection():
        yield


def id_table(rows: Sequence[Sequence[int]], width: int) -> Tensor:
    """`torch.tensor(rows)` for whole numbers, several times as fast."""
    flat = np.fromiter(itertools.chain.from_iterable(rows), np.int64)
    return torch.from_numpy(flat).view(len(rows), width)
