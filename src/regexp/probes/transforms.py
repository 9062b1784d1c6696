"""Shows what augmentations do to images, and measures the error on transformed test images."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

import torch
from torch import Tensor

from regexp.augmentations.base import Augmentation
from regexp.probes.base import Probe, mean_with_blocks
from regexp.stack.fields import Count, Nested
from regexp.stack.problem import Problem
from regexp.stack.streams import Streams
from regexp.training.evaluation import example_errors, outputs_on
from regexp.training.learner import Learner

GALLERY_IMAGES = 4


@dataclass(frozen=True, kw_only=True)
class Transforms(Probe):
    augmentations: Annotated[Mapping[str, Augmentation], Nested("augmentation")]
    tested: Sequence[str]
    """The augmentations that the test images are put through. Each gives `<name>_error`."""
    examples: Count

    def check(self, problem: Problem) -> None:
        self.require(len(problem.input_shape) == 3, "images")
        self.require(
            set(self.tested) <= set(self.augmentations), "`tested` among its augmentations"
        )

    def measure(self, learner: Learner, initial: Tensor) -> dict[str, Tensor]:
        x, y = learner.data.test.take(slice(self.examples))
        if not x.shape[1]:
            return {}
        # More images are transformed than are shown, so that mixup finds other partners.
        shown = slice(4 * GALLERY_IMAGES)
        gallery = {"original": x}
        found: dict[str, Tensor] = {}
        for name in self.augmentations:
            gallery[name] = self._transformed(name, x[:, shown], y[:, shown])
            if name in self.tested:
                outputs = outputs_on(learner, self._transformed(name, x, y))
                errors = example_errors(learner, outputs, y)
                found |= mean_with_blocks(learner, f"{name}_error", errors)
        for name, images in gallery.items():
            found[f"gallery_{name}"] = (255 * images[:, :GALLERY_IMAGES]).round().to(torch.uint8)
        return found

    def _transformed(self, name: str, x: Tensor, y: Tensor) -> Tensor:
        """Transforms each member's test images, with the same random draws in every run."""
        streams, augmentation = Streams([0], x.device, x.dtype), self.augmentations[name]
        return torch.cat([augmentation(x[[i]], y[[i]], streams(name))[0] for i in range(len(x))])
