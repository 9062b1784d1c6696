"""Decodes image files of any mode and bit depth into small square arrays."""

import math
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, ImageFile, ImageOps, UnidentifiedImageError

from regexp.datasets.channels import MAX_COLORS
from regexp.errors import UsageError

ENDINGS = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".gif", ".tif", ".tiff"),
    *(".webp", ".avif", ".ppm", ".pgm", ".pbm", ".pnm", ".pfm"),
)
PNG_BIT_DEPTH = 24
"""The place of the bit depth in a PNG file, whose first chunk is always the header."""
SIGNED_INTEGERS = 2
"""The value of a TIFF file's SampleFormat tag for them."""
NO_DATA = (-9999, -32767, -32768)
"""In an image of floats, such as a map, these mark the pixels that have no value."""
MAX_VALUE = 1e30
"""So do the largest floats of either sign."""
DAMAGE = (OSError, ValueError, IndexError, SyntaxError, RuntimeError, Image.DecompressionBombError)


def read_image(path: Path, size: int) -> np.ndarray:
    """Returns an upright image [3, size, size], in the data type that the file has."""
    try:
        try:
            file = Image.open(path)
        except UnidentifiedImageError:  # Pillow does not know TIFFs with floats in color.
            if path.suffix.lower() not in (".tif", ".tiff"):
                raise
            return _deep_image(_planes(_tiff_values(path), path, has_alpha=False), size, 1)
        with file:
            if (values := _deep_values(path, file)) is None:
                return _byte_image(file, size)
            orientation = file.getexif().get(ExifTags.Base.Orientation, 1)
            return _deep_image(_planes(values, path, file.has_transparency_data), size, orientation)
    except DAMAGE as error:
        raise UsageError(f"Cannot read the image {path} ({error}). Replace or remove it.") from None


def _deep_values(path: Path, file: ImageFile.ImageFile) -> np.ndarray | None:
    """Decodes an image of which a conversion to bytes would lose a part, or else returns None."""
    if file.format == "PNG" and (content := path.read_bytes())[PNG_BIT_DEPTH] > 8:
        return np.asarray(imagecodecs.png_decode(content))
    if file.format == "TIFF" and not _is_plain_tiff(file):
        return _tiff_values(path)
    if file.format == "PPM" and file.mode == "RGB" and _is_deep_ppm(file):
        shape = (file.height, file.width, 3)
        values = np.fromfile(path, ">u2", math.prod(shape), offset=file.tile[0][2])
        return values.reshape(shape).astype(np.uint16)
    if file.mode == "F" or file.mode.startswith("I"):
        return np.asarray(file, np.float32 if file.mode == "F" else np.uint16)
    return None


def _is_plain_tiff(file: Image.Image) -> bool:
    """Says whether a TIFF holds one gray or color image, in unsigned bytes or fewer bits."""
    tags = file.getexif()
    return bool(
        np.max(tags.get(ExifTags.Base.BitsPerSample, 1)) <= 8
        and np.max(tags.get(ExifTags.Base.SampleFormat, 1)) != SIGNED_INTEGERS
        and tags.get(ExifTags.Base.SamplesPerPixel, 1) <= MAX_COLORS
        and not (file.mode == "L" and getattr(file, "is_animated", False))
    )


def _is_deep_ppm(file: ImageFile.ImageFile) -> bool:
    """Says whether a binary PPM file has two bytes a value, as raw converters write them."""
    decoder, _, _, arguments = file.tile[0]
    return decoder == "ppm" and isinstance(arguments, tuple) and arguments[-1] > 255


def _tiff_values(path: Path) -> np.ndarray:
    """Decodes all pages of one size, since some programs save each channel as a page."""
    return np.asarray(imagecodecs.tiff_decode(path.read_bytes(), index=None))


def _byte_image(file: Image.Image, size: int) -> np.ndarray:
    file.draft(None, (4 * size, 4 * size))  # This decodes a large JPEG at a fraction of its size.
    if not file.has_transparency_data:
        opaque = ImageOps.fit(ImageOps.exif_transpose(file).convert("RGB"), (size, size))
        return np.asarray(opaque).transpose(2, 0, 1)
    image = ImageOps.exif_transpose(file).convert("RGBA")
    if image.getchannel("A").getbbox() is None:  # Some programs fill an unused channel with zeros.
        image.putalpha(255)
    small = ImageOps.fit(image, (size, size))
    flat = np.asarray(Image.alpha_composite(Image.new("RGBA", small.size, "white"), small))
    if flat.min() == 255:  # A white drawing would vanish on white, so it goes on black.
        flat = np.asarray(Image.alpha_composite(Image.new("RGBA", small.size, "black"), small))
    return flat[..., :3].transpose(2, 0, 1)


def _planes(values: np.ndarray, path: Path, has_alpha: bool) -> np.ndarray:
    """Returns [channel, row, column], for gray or for red, green and blue, and perhaps opacity."""
    values = np.atleast_3d(values)
    planes = values if len(values) <= MAX_COLORS < values.shape[2] else np.moveaxis(values, 2, 0)
    has_alpha = len(planes) in (2, 4) and (has_alpha or planes[-1].min() == planes[-1].max())
    if values.ndim > 3 or len(planes) - has_alpha not in (1, 3):
        raise UsageError(
            f"{path} has the shape {list(values.shape)}, so it holds bands or pages and not one "
            "gray or color image. Save such images as arrays, for dataset=npz."
        )
    return planes


def _deep_image(planes: np.ndarray, size: int, orientation: int) -> np.ndarray:
    dtype: np.dtype[Any] = np.dtype(np.float32) if planes.dtype.kind == "f" else planes.dtype
    small = np.stack([_fitted(plane, size, orientation) for plane in planes]).astype(float)
    if len(small) in (2, 4):  # The last channel is opacity, and what is transparent becomes white.
        white = 1 if dtype.kind == "f" else np.iinfo(dtype).max
        opacity = small[-1] / (small[-1].max() or 1)
        small = small[:-1] * opacity + white * (1 - opacity)
    if dtype.kind != "f":
        small = small.round().clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
    return np.broadcast_to(small.astype(dtype), (3, size, size))


def _fitted(plane: np.ndarray, size: int, orientation: int) -> np.ndarray:
    """Turns, scales and crops one channel. Pixels with no value become its darkest."""
    no_data, plane = NO_DATA if plane.dtype.kind == "f" else (), plane.astype(np.float32)
    is_known = (abs(plane) < MAX_VALUE) & ~np.isin(plane, no_data)
    known = plane[is_known]
    low, high = (known.min(), known.max()) if known.size else (0, 0)
    image = Image.fromarray(np.where(is_known, plane, np.float32(low)))
    image.getexif()[ExifTags.Base.Orientation] = orientation
    return np.asarray(ImageOps.fit(ImageOps.exif_transpose(image), (size, size))).clip(low, high)
