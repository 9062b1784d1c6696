"""Images in a folder for each class. Folders named train and test, each like that, work too."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from PIL import Image, ImageOps
from pydantic import Field

from regexp.datasets import own
from regexp.datasets.data import Examples, Fitted
from regexp.datasets.images import normalization
from regexp.datasets.own import Labelled, OwnData
from regexp.errors import UsageError

MAX_BYTES = 2_000_000_000
ENDINGS = (
    ".jpg",
    ".jpeg",
    ".png",
    ".bmp",
    ".gif",
    ".tif",
    ".tiff",
    ".webp",
    ".avif",
    ".ppm",
    ".pgm",
)


@dataclass(frozen=True, kw_only=True)
class ImageFolder(OwnData):
    size: Annotated[int, Field(ge=4, le=1024)]
    """Each image is scaled, and cropped about its centre, to this many pixels a side."""

    def read(self) -> tuple[Labelled, Labelled | None]:
        main, test = own.existing(self.path, "dataset.path"), None
        if (main / "train").is_dir() and any(each.is_dir() for each in (main / "train").iterdir()):
            held_out = [main / name for name in ("test", "val") if (main / name).is_dir()]
            main, test = main / "train", held_out[0] if held_out else None
        if self.test_path is not None:
            test = own.existing(self.test_path, "dataset.test_path")
        return self._folder(main), self._folder(test) if test else None

    def _folder(self, root: Path) -> Labelled:
        most = MAX_BYTES // (3 * self.size**2)
        files = sorted(islice(_visible_files(root), most + 1))
        if len(files) > most:
            raise UsageError(f"{root} is over the limit of {most:,} images of this dataset.size.")
        images = [f for f in files if f.suffix.lower() in ENDINGS and f.parent != root]
        if not images:
            raise UsageError(f"{root} has no folders of images. Make one for each class.")
        x = _load(tuple((path, own.version_of(path)) for path in images), self.size)
        labels = np.array([path.relative_to(root).parts[0] for path in images], dtype=object)
        others = sorted(set(files) - set(images))
        note = f"Left out {len(others):,} files that are not images in a class's folder"
        return Labelled(x, labels, (f"{note}, such as {others[0]}.",) if others else ())

    def fit(self, train: Examples) -> Fitted:
        return normalization(self, train.x)

    def new_examples(self, rows: Any, fitted: Fitted) -> np.ndarray:
        """`rows` are the images' paths."""
        paths = [rows] if isinstance(rows, str | Path) else rows
        return np.stack([_pixels(Path(path), self.size) for path in paths])


def _visible_files(root: Path) -> Iterator[Path]:
    for entry in root.iterdir():
        if not entry.name.startswith((".", "__MACOSX", "Thumbs.db", "desktop.ini")):
            yield from _visible_files(entry) if entry.is_dir() else [entry]


@lru_cache(maxsize=2)
def _load(files: tuple[tuple[Path, Any], ...], size: int) -> np.ndarray:
    with ThreadPoolExecutor() as pool:
        return np.stack(list(pool.map(partial(_pixels, size=size), (path for path, _ in files))))


def _pixels(path: Path, size: int) -> np.ndarray:
    """uint8 [3, size, size]: upright, with anything transparent made white."""
    try:
        with Image.open(path) as file:
            file.draft(None, (4 * size, 4 * size))  # decodes a large JPEG at a fraction of its size
            image = ImageOps.exif_transpose(file)
            if image.mode.startswith("I"):  # 16 bits, which convert() would clip
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            small = ImageOps.fit(image.convert("RGBA"), (size, size))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise UsageError(f"Cannot read the image {path} ({error}). Replace or remove it.") from None
    flat = Image.alpha_composite(Image.new("RGBA", small.size, "white"), small).convert("RGB")
    return np.ascontiguousarray(np.asarray(flat).transpose(2, 0, 1))
