"""The global random generators of torch, NumPy and Python, from which a user's code may draw."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch


def seed_all(seed: int, on_cpu: bool = True) -> None:
    (torch.default_generator.manual_seed if on_cpu else torch.manual_seed)(seed)
    np.random.seed(seed % 2**32)
    random.seed(seed)


@contextmanager
def forked() -> Iterator[None]:
    """Leaves the generators on the CPU as they were before the block."""
    of_numpy, of_python = np.random.get_state(), random.getstate()
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        np.random.set_state(of_numpy)
        random.setstate(of_python)
