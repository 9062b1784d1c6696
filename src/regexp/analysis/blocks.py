"""The convention by which a run keeps a test metric's means over blocks of test examples."""

BLOCKS = 47
"""The number is prime, so that labels in a repeating order spread evenly over the blocks."""

_SUFFIX = "_blocks"


def blocks_name(metric: str) -> str:
    """Returns the name of the array that holds a metric's block means."""
    return metric + _SUFFIX


def is_blocks_name(name: str) -> bool:
    return name.endswith(_SUFFIX)
