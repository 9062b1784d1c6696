"""A progress bar for work outside training, such as decoding images."""

from collections.abc import Iterable
from typing import TypeVar

from rich.console import Console
from rich.progress import track

MIN_ITEMS = 200

T = TypeVar("T")


def tracked(items: Iterable[T], total: int, description: str) -> Iterable[T]:
    """Yields the items, with a bar if they are many. It goes to stderr, apart from the results."""
    if total < MIN_ITEMS:
        return items
    return track(items, f"{description} {total:,} images", total, console=Console(stderr=True))
