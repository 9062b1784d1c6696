"""Turns images into the features of a frozen backbone. Each image passes through it only once."""

import hashlib
import inspect
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Annotated, Any, cast

import numpy as np
import torch

from regexp.datasets.cache import CacheEntry
from regexp.datasets.data import Data, Examples, digests_of, pixels_of
from regexp.models.backbones import Backbone, check_images
from regexp.progress import tracked
from regexp.stack.components import TARGET, Settings, build, class_named
from regexp.stack.fields import Unnamed
from regexp.stack.streams import Streams

IMAGES_AT_ONCE = 64


@dataclass(frozen=True, kw_only=True)
class Features:
    """Plain images give [example, feature]. With views they give [example, 1 + views, feature]."""

    backbone: Settings
    augmentations: dict[str, Settings]
    views: int
    device: Annotated[str, Unnamed]

    @cached_property
    def _backbone(self) -> Backbone:
        return cast(Backbone, build([self.backbone]))

    def of_data(self, data: Data) -> Data:
        check_images(data.input_shape)
        return replace(
            data,
            train=self._of(data.train, self.views),
            val=self._of(data.val, views=0),
            test=self._of(data.test, views=0),
            fitted=data.fitted | {"image_shape": list(data.input_shape)},
        )

    def _of(self, images: Examples, views: int) -> Examples:
        x = np.stack([self._view(images.x, view) for view in range(1 + views)], axis=1)
        # The other splits have only the plain image, but need the training split's shape.
        if not views:
            x = np.repeat(x, 1 + self.views, axis=1) if self.views else x[:, 0]
        # Processors round the features differently, which must not change the runs' ids.
        origin = json.dumps([images.fingerprint, self._recipe(views), self.views])
        return replace(images, x=x, origin=origin)

    def _view(self, images: np.ndarray, view: int) -> np.ndarray:
        """Returns the features of one augmented view of each image. The view 0 is the plain one."""
        recipe, digests = self._recipe(view), digests_of(images)
        known, missing = _in_memory(recipe), {}
        for row, digest in enumerate(digests):
            if digest not in known:
                entry = CacheEntry.of("features", recipe, digest)
                if (found := entry.array()) is None:
                    missing[digest] = row, entry
                else:
                    known[digest] = found
        rows = [row for row, _ in missing.values()]
        computed = self._computed(images[rows], list(missing), view)
        work = f"Features of view {view}:" if view else "Features of"
        for digest, features in zip(missing, tracked(computed, len(rows), work), strict=True):
            missing[digest][1].save(known.setdefault(digest, features))
        stack = np.array([known[digest] for digest in digests], np.float32)
        return stack.reshape(len(images), self._backbone.width)

    @torch.no_grad()
    def _computed(self, images: np.ndarray, digests: list[bytes], view: int) -> Iterator[Any]:
        for start in range(0, len(images), IMAGES_AT_ONCE):
            rows = slice(start, start + IMAGES_AT_ONCE)
            x = torch.tensor(pixels_of(images[rows]))
            x = x / 255 if x.dtype == torch.uint8 else x
            if view:
                pairs = zip(x, digests[rows], strict=True)
                x = torch.stack([self._augmented(image, digest, view) for image, digest in pairs])
            yield from self._backbone.frozen(self.device)(x.to(self.device)).cpu().numpy()

    def _augmented(self, image: torch.Tensor, digest: bytes, view: int) -> torch.Tensor:
        """Draws by the image's content, so that every fold and every seed has the same views."""
        streams = Streams([int.from_bytes(digest[:8])], image.device, image.dtype)
        x = image[None, None]
        for name, augmentation in self._built:
            x, _ = augmentation(x, x.new_zeros(1, 1, 1), streams(name, view))
        return x[0, 0]

    @cached_property
    def _built(self) -> list[tuple[str, Any]]:
        built = [(name, build([settings])) for name, settings in sorted(self.augmentations.items())]
        return sorted(built, key=lambda each: each[1].stage)

    def _recipe(self, view: int) -> str:
        """Hashes all that decides the features of a view, besides the image."""
        backbone, used = self._backbone, self.augmentations if view else {}
        modules = [inspect.getmodule(class_named(each[TARGET])) for each in used.values()]
        code = [inspect.getsource(module) for module in modules if module]
        parts = [backbone.name, backbone.checksum, backbone.size, view, used, code]
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def backbone_of(spec: Settings) -> Settings:
    """Returns the settings of a run's frozen backbone, or nothing if it has none."""
    return dict((spec["dataset"].get("feature_extractor") or {}).get("backbone", {}))


@lru_cache(maxsize=16)
def _in_memory(_recipe: str) -> dict[bytes, np.ndarray]:
    """Holds features by their image's digest, since every fold asks for the same ones."""
    return {}
