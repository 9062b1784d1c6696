"""A stack's data on its device, and batches from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from regexp.datasets.data import Data, Fitted, is_on_disk, pixels_of
from regexp.errors import UsageError
from regexp.stack.streams import Streams

MAX_ONE_HOT_FLOATS = 2**22


@dataclass(frozen=True)
class Split:
    """Tensors [distinct data set, example, ...]. Members may have different ones, such as folds."""

    x: Tensor
    y: Tensor
    """Targets, or class numbers if their one-hot form would be large."""
    weight: Tensor
    """Sums to 1 over the examples."""
    owner: Tensor
    """Each member's data set: [member], or [1] if they share one."""
    classes: int
    on_disk: np.ndarray | None = None
    """Images that stay on disk. `x` then holds places in this array."""

    def __len__(self) -> int:
        return self.x.shape[1]

    def sample(self, size: int) -> "Split":
        """Returns at most `size` of the examples, the same ones every time."""
        if len(self) <= size:
            return self
        rows = torch.from_numpy(np.random.default_rng(0).permutation(len(self))[:size])
        x, y, weight = (each[:, rows] for each in (self.x, self.y, self.weight))
        return replace(self, x=x, y=y, weight=weight / weight.sum(1, keepdim=True))

    def take(self, rows: Tensor | slice) -> tuple[Tensor, Tensor]:
        """Returns the inputs and targets [member or 1, example, ...] of rows [member or 1, row]."""
        y = self.pick(self.y, rows)
        return self.inputs(rows), _one_hot(y, self.classes, self.weight.dtype) if y.ndim == 2 else y

    def inputs(self, rows: Tensor | slice) -> Tensor:
        x = self.pick(self.x, rows)
        if self.on_disk is not None:
            images = torch.from_numpy(pixels_of(self.on_disk[x.flatten().tolist()]))
            x = images.to(x.device).unflatten(0, x.shape)
        return unit_scale(x, self.weight.dtype)

    def pick(self, tensor: Tensor, rows: Tensor | slice) -> Tensor:
        if isinstance(rows, slice):
            return tensor[:, rows] if len(self.owner) == 1 else tensor[:, rows][self.owner]
        if len(tensor) > 1:
            rows = rows.add(self.owner[:, None], alpha=len(self))
        return (
            tensor.flatten(0, 1)
            .index_select(0, rows.flatten())
            .view(*rows.shape, *tensor.shape[2:])
        )


class Order:
    """The rows of each step. An epoch is a shuffle, cut into batches of nearly one size."""

    def __init__(self, streams: Streams, examples: int, steps_per_epoch: int) -> None:
        self._streams, self._examples, self._steps = streams, examples, steps_per_epoch
        self._shuffled: dict[int, Tensor] = {}

    def epoch(self, step: int) -> int:
        return step // self._steps

    def batch_size(self, step: int) -> int:
        return len(self._places(step))

    def rows(self, step: int) -> Tensor:
        """Returns the rows of a step's batch: [member or 1, example]."""
        epoch, places = self.epoch(step), self._places(step)
        if epoch not in self._shuffled:
            self._shuffled = {epoch: self._streams("order", epoch).permutation(self._examples)}
        return self._shuffled[epoch].narrow(1, places.start, len(places))

    def _places(self, step: int) -> range:
        """Returns a batch's places in the epoch's shuffle. The longer batches come first."""
        index, (size, longer) = step % self._steps, divmod(self._examples, self._steps)
        start = index * size + min(index, longer)
        return range(start, start + size + (index < longer))


def unit_scale(x: Tensor, dtype: torch.dtype) -> Tensor:
    """Images are kept as bytes, and used with pixels in [0, 1]."""
    return x.to(dtype).div_(255) if x.dtype == torch.uint8 else x.to(dtype)


def _one_hot(labels: Tensor, classes: int, dtype: torch.dtype) -> Tensor:
    return labels.new_zeros(*labels.shape, classes, dtype=dtype).scatter_(2, labels[..., None], 1)


class StackData:
    def __init__(self, members: Sequence[Data], device: torch.device, dtype: torch.dtype) -> None:
        self.members, self._device, self._dtype = members, device, dtype
        self._distinct = list({data.fingerprint: data for data in members}.values())
        fingerprints = [data.fingerprint for data in self._distinct]
        owner = [fingerprints.index(data.fingerprint) for data in members]
        self._owner = torch.tensor(owner if len(fingerprints) > 1 else [0], device=device)
        self.train, self.val, self.test = map(self._split, ("train", "val", "test"))
        self.statistics = None
        if "mean" in self.first_fitted:
            self.statistics = self.fitted("mean"), self.fitted("std")

    @cached_property
    def target_variance(self) -> Tensor:
        """For a regression, the variance of each member's training targets."""
        return self.train.y.var(1, correction=0).sum(-1)[self.train.owner]

    def balanced_class_weights(self) -> Tensor:
        """Returns weights that give each class the same total: [member or 1, 1, class]."""
        if not (classes := self.train.classes):
            raise UsageError("trainer.class_weight needs classes, and this is a regression.")
        counts = [np.bincount(data.train.y, minlength=classes) for data in self._distinct]
        weights = [each.sum() / np.count_nonzero(each) / each.clip(1) for each in counts]
        return self.on_device(weights)[self._owner, None]

    @property
    def first_fitted(self) -> Fitted:
        return self.members[0].fitted

    def fitted(self, key: str) -> Tensor:
        """Returns something that preprocessing learned: [member or 1, ...]."""
        values = [np.asarray(data.fitted[key]) for data in self._distinct]
        return self.on_device(values)[self._owner]

    def planes(self) -> Tensor | None:
        planes = [data.plane for data in self._distinct if data.plane is not None]
        return self.on_device(planes)[self._owner] if planes else None

    def on_device(self, arrays: Sequence[np.ndarray]) -> Tensor:
        tensor = torch.from_numpy(np.stack(arrays) if len(arrays) > 1 else arrays[0][None])
        return tensor.to(self._device, self._dtype if tensor.is_floating_point() else None)

    def _split(self, name: str) -> Split:
        splits, owner = [getattr(data, name) for data in self._distinct], self._owner
        # Data sets that differ only in their training rows hold one test set between them.
        if all(each.x is splits[0].x and np.array_equal(each.y, splits[0].y) for each in splits):
            splits, owner = splits[:1], owner.new_zeros(1)
        uniform = np.ones(len(splits[0])) / max(len(splits[0]), 1)
        y, classes = self.on_device([split.y for split in splits]), len(self.members[0].classes)
        is_small = y.ndim == 2 and y.numel() * classes <= MAX_ONE_HOT_FLOATS
        inputs, on_disk = [split.x for split in splits], None
        if is_on_disk(inputs[0]):
            on_disk = np.concatenate(inputs)
            inputs = np.split(np.arange(len(on_disk)), len(inputs))
        return Split(
            x=self.on_device(inputs),
            y=_one_hot(y, classes, self._dtype) if is_small else y,
            weight=self.on_device([uniform if s.weight is None else s.weight for s in splits]),
            owner=owner,
            classes=classes,
            on_disk=on_disk,
        )
