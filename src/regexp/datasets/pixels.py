"""Finds the values that stand for black and white in images, and converts between such scales."""

from collections.abc import Sequence

import numpy as np

from regexp.errors import UsageError

UNIT, BYTES = [0.0, 1.0], [0.0, 255.0]
USUAL_RANGES = [UNIT, [-1.0, 1.0], *([0.0, 2.0**bits - 1] for bits in (8, 10, 12, 14, 16))]
OVERSHOOT = 0.1
"""Resampling or noise may carry floats past black and white by this share of their range."""
MIN_SHARE = 1 / 16
"""Images that use less of a usual range than this were not made for it."""


def pixel_range(images: np.ndarray) -> list[float]:
    """Returns black and white: the narrowest usual range that suits the images, or their own."""
    low, high = float(images.min()), float(images.max())
    if low >= 0 and 1 < high <= 255 and _are_whole(images):
        return BYTES
    for black, white in USUAL_RANGES:
        is_used = high - black >= MIN_SHARE * (white - black) and (not black or low < 0)
        if is_used and _lies_within(low, high, [black, white], images.dtype.kind == "f"):
            return [black, white]
    return [min(low, 0.0), high] if high > min(low, 0) else UNIT


def on_unit_scale(images: np.ndarray, scale: Sequence[float]) -> np.ndarray:
    """Returns float32 images in which the black and white of `scale` are 0 and 1."""
    black, white = scale
    return np.asarray((images.astype(np.float32) - black) / (white - black), np.float32)


def compact(images: np.ndarray) -> np.ndarray:
    """Returns uint8 for whole numbers up to 255, which are bytes, and float32 for all else."""
    is_bytes = pixel_range(images) == BYTES and _are_whole(images) and images.min() >= 0
    return np.ascontiguousarray(images, np.uint8 if is_bytes and images.max() < 256 else np.float32)


def on_scale_of_training(images: np.ndarray, scale: list[float], as_bytes: bool) -> np.ndarray:
    """Converts further images to the scale of the training images, if theirs is another."""
    given = _scale_of_further(images, scale)
    if given != scale:
        if scale not in USUAL_RANGES:
            raise UsageError(
                f"The training images have values from {scale[0]:g} to {scale[1]:g}, and these "
                "are bytes. Give them on the same scale, as floats."
            )
        images = scale[0] + (scale[1] - scale[0]) * on_unit_scale(images, given)
    if not as_bytes:
        return np.ascontiguousarray(images, np.float32)
    if not _lies_within(float(images.min()), float(images.max()), BYTES, images.dtype.kind == "f"):
        raise UsageError(
            f"The training images are bytes, and these have values from {images.min():g} to "
            f"{images.max():g}. Give them from 0 to 255, or from 0 to 1."
        )
    rounded = images.round().clip(0, 255) if images.dtype.kind == "f" else images
    return np.ascontiguousarray(rounded, np.uint8)


def _scale_of_further(images: np.ndarray, scale: list[float]) -> list[float]:
    """Images are on the training scale unless they are plainly on one of the two commonest."""
    low, high = float(images.min()), float(images.max())
    if scale[1] >= BYTES[1] and scale in USUAL_RANGES and images.dtype.kind in "bf":
        return UNIT if _lies_within(low, high, UNIT, True) else scale
    # A few outliers do not put images on another scale, so most of what is lit must be beyond it.
    if scale[1] == 1 and scale in USUAL_RANGES and high >= 2 and np.median(images[images > 0]) > 1:
        found = pixel_range(images)
        return found if found in USUAL_RANGES else scale
    return BYTES if images.dtype == np.uint8 and high > 1 else scale


def _lies_within(low: float, high: float, scale: Sequence[float], may_overshoot: bool) -> bool:
    margin = OVERSHOOT * min(high - low, scale[1] - scale[0]) * may_overshoot
    return bool(low >= scale[0] - margin and high <= scale[1] + margin)


def _are_whole(images: np.ndarray) -> bool:
    return images.dtype.kind != "f" or all((each == each.round()).all() for each in images)
