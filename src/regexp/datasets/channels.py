"""Finds the channel axis of an array of examples, and moves it to where models expect it."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from regexp.errors import UsageError

Channels = Literal["first", "last", "none"]

MAX_COLORS, MAX_BANDS = 4, 16
MAX_SPREAD_RATIO, MAX_FEATURES = 10, 63


def channels_of(shape: Sequence[int], given: Channels | Literal["auto"]) -> Channels:
    """Says where the channel axis is in an example of this shape."""
    if len(shape) < 3:
        return "none" if len(shape) < 2 or given == "auto" else given
    if given in ("first", "last"):
        return given
    if given == "auto" and (found := _likely_channels(*shape)):
        return found
    first, middle, last = shape
    raise UsageError(
        f"Each example has the shape {list(shape)}. Add dataset.channels=first if that is {first} "
        f"channels of {middle} x {last} pixels, or dataset.channels=last if it is {last} channels "
        f"of {first} x {middle}."
    )


def _likely_channels(first: int, middle: int, last: int) -> Channels | None:
    if 1 in (first, last):
        return "first" if first == 1 or middle == 1 else "last"
    if (first == middle) != (middle == last):  # Two equal sides make a square image.
        return "last" if first == middle else "first"
    if (first <= MAX_COLORS) != (last <= MAX_COLORS):
        return "first" if first <= MAX_COLORS else "last"
    if first != last and min(first, last) <= min(middle, MAX_BANDS) < max(first, last):
        return "first" if first < last else "last"
    return None


def feature_axis(x: np.ndarray) -> Channels:
    """Tells sequences [N, A, B] from gray images, if their features are in different units.

    Standardizing such an array as one image would flatten most of its features.
    """
    if x.dtype.itemsize == 1 or x.shape[1] == x.shape[2]:
        return "none"
    sample = x[:: len(x) // 1000 + 1].astype(float)
    last, first = (np.median(sample.std(axes)) for axes in ((0, 1), (0, 2)))
    # The rows of a spectrogram differ in scale too, but they are many.
    is_few = x.shape[2 if last <= first else 1] <= MAX_FEATURES
    if not (is_few and 0 < MAX_SPREAD_RATIO * min(last, first) < sample.std()):
        return "none"
    return "last" if last <= first else "first"


def arranged(x: np.ndarray, channels: Channels) -> np.ndarray:
    """Returns vectors [N, F], images [N, C, H, W], or sequences with their axes as they are."""
    if x.ndim <= 2:
        return x.reshape(len(x), -1)
    if x.ndim == 3:
        return x[:, None] if channels == "none" else x
    return x.transpose(0, 3, 1, 2) if channels == "last" else x


def arranged_like(x: np.ndarray, shape: Sequence[int], channels: Channels) -> np.ndarray:
    """Arranges more examples to match `shape`. Where two layouts would, `channels` decides."""
    layouts: list[Channels] = [channels, "first", "last", "none"]
    candidates = [arranged(x, layout) for layout in layouts]
    return next((each for each in candidates if each.shape[1:] == tuple(shape)), candidates[0])
