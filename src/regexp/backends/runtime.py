"""Settings of the process and of torch under which training runs."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache

import torch


@contextmanager
def tuned_for_training() -> Iterator[None]:
    """Leaves the caller's random generator as it was."""
    keep_freed_memory()
    with torch.random.fork_rng(devices=[]), cudnn_settings(search=False):
        yield


def cudnn_settings(search: bool) -> AbstractContextManager[None]:
    """fp32 stays fp32, where cuDNN would round it to TF32. `search` times its algorithms."""
    settings: AbstractContextManager[None] = torch.backends.cudnn.flags(
        enabled=True, benchmark=search, allow_tf32=False
    )
    return settings


@cache
def keep_freed_memory() -> None:
    """Stop glibc from handing each step's memory back to the kernel, only to ask again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 2**30)
        ctypes.CDLL(None).mallopt(mmap_threshold, 2**28)
