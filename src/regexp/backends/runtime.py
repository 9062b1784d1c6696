"""Settings of the process and of torch under which training runs."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import torch

from regexp.stack.global_generators import forked


@contextmanager
def tuned_for_training() -> Iterator[None]:
    """Applies these settings, and leaves the caller's random generators as they were."""
    keep_freed_memory()
    with forked(), cudnn_settings(search=False):
        yield


@contextmanager
def cudnn_settings(search: bool) -> Iterator[None]:
    """Keeps cuDNN from rounding fp32 to TF32. With `search`, it times its algorithms."""
    # torch has an old switch and new ones. Reading the old one, as `cudnn.flags` does, raises if
    # they disagree, so this reads only the new ones, and sets both kinds alike.
    cudnn: Any = torch.backends.cudnn
    before = cudnn.benchmark, cudnn.conv.fp32_precision, cudnn.rnn.fp32_precision

    def apply(benchmark: bool, conv: str, rnn: str) -> None:
        cudnn.benchmark, cudnn.allow_tf32 = benchmark, conv == "tf32"
        cudnn.conv.fp32_precision, cudnn.rnn.fp32_precision = conv, rnn

    apply(search, "ieee", "ieee")
    try:
        yield
    finally:
        apply(*before)


@cache
def keep_freed_memory() -> None:
    """Stops glibc from handing each step's memory back to the kernel, only to ask again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 2**30)
        ctypes.CDLL(None).mallopt(mmap_threshold, 2**28)
