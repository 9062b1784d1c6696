"""The parts of a stack of runs: its model, data, optimizer and methods."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import torch
from torch import Tensor

from regexp.augmentations.base import Augmentation
from regexp.datasets.data import Data
from regexp.optimizers.base import Evaluate, GradientOptimizer, LineSearchOptimizer
from regexp.regularizers.base import Regularizer, evaluation_forms
from regexp.stack.components import Settings, build, is_built_in, step_components
from regexp.stack.global_generators import seed_all
from regexp.stack.streams import Number, Streams, derived_seed
from regexp.training.batches import Order, StackData
from regexp.training.losses import choose_loss
from regexp.training.model import Model, Task, build_network
from regexp.training.trainer import Trainer

FIRST_EXAMPLES, FIRST_VALUES = 5000, 16_000_000


class Learner:
    def __init__(
        self, specs: Sequence[Settings], data: Sequence[Data], device: torch.device
    ) -> None:
        self.specs, self.members, self.device = specs, len(specs), device
        self.trainer: Trainer = build([specs[0]["trainer"]])
        self.dtype = torch.float64 if self.trainer.precision == "fp64" else torch.float32
        self.streams = Streams([spec["seed"] for spec in specs], device, self.dtype)
        self._is_built_in = all(map(is_built_in, step_components(specs[0])))

        optimizers = [spec["optimizer"] for spec in specs]
        self.optimizer: GradientOptimizer | LineSearchOptimizer = self._build(optimizers)
        self.regularizers: dict[str, Regularizer] = self.components("regularizer")
        augmentations: dict[str, Augmentation] = self.components("augmentation")
        self.augmentations = dict(sorted(augmentations.items(), key=lambda item: item[1].stage))

        self.data, self.classifies = StackData(data, device, self.dtype), bool(data[0].classes)
        self.task = Task(
            data[0].input_shape, data[0].outputs, self.classifies, self.data.statistics
        )
        self.loss = choose_loss(self.trainer.loss, self.classifies)
        is_balanced = self.trainer.class_weight == "balanced"
        self._class_weights = self.data.balanced_class_weights() if is_balanced else None
        first = min(FIRST_EXAMPLES, max(4, FIRST_VALUES // math.prod(data[0].input_shape)))
        first_inputs = partial(self.data.train.inputs, slice(first))
        self.network = build_network(specs[0]["model"], self.task, self.streams, first_inputs)
        self.parameters = self.network.parameters
        in_bf16 = self.trainer.precision == "bf16"
        evaluated_with = evaluation_forms(self.regularizers)
        self.model = Model(self.network, self.task, self.streams, in_bf16, evaluated_with)
        self.compile: Callable[[Evaluate], Evaluate] = lambda evaluate: evaluate

        examples, is_full = len(self.data.train), self.optimizer.full_batch
        self.steps_per_epoch = 1 if is_full else self.trainer.steps_per_epoch(examples)
        self.epochs = self.trainer.epoch_count(self.steps_per_epoch)
        self.steps = self.epochs * self.steps_per_epoch
        self.order = Order(self.streams, examples, self.steps_per_epoch)

    def components(self, group: str) -> dict[str, Any]:
        names = sorted(self.specs[0][group])
        return {name: self._build([spec[group][name] for spec in self.specs]) for name in names}

    def _build(self, members: Sequence[Settings]) -> Any:
        return build(members, device=self.device, dtype=self.dtype)

    def drawing_from(self, streams: Streams) -> "Learner":
        """Returns a learner with the same parts, whose random numbers come from `streams`."""
        other = copy.copy(self)
        other.streams, other.model = streams, replace(self.model, streams=streams)
        return other

    def batch(self, step: int) -> tuple[Tensor, Tensor]:
        """Returns the inputs and the targets of a step: [member or 1, example, ...]."""
        x, y = self.data.train.take(self._rows(step) if self.steps_per_epoch > 1 else slice(None))
        if self._is_built_in:
            return x, y
        # The user's code may draw from the global generators, and may write to its arguments.
        if not (x.is_cuda and torch.cuda.is_current_stream_capturing()):
            seed_all(derived_seed(self.streams.seeds[0], "module", step), x.is_cpu)
        return x.clone(), y.clone()

    def augment(self, x: Tensor, y: Tensor, step: int) -> tuple[Tensor, Tensor]:
        """Applies the augmentations to a step's batch, and the regularizers to its targets."""
        for name, augmentation in self.augmentations.items():
            noise = self.streams(name, step)
            noise.rows = self._rows(step)
            noise.epoch = self.streams.number("epoch", step, self.order.epoch)
            x, y = augmentation(x, y, noise)
        for regularizer in self.regularizers.values():
            y = regularizer.targets(y)
        return x, y

    def _rows(self, step: int) -> Tensor:
        if self.steps_per_epoch == 1:
            return torch.arange(len(self.data.train), device=self.device)[None]
        return self.streams.tensor("rows", step, self.order.rows)

    def example_losses(self, outputs: Tensor, y: Tensor) -> Tensor:
        """Maps outputs and targets [member, example, output] to losses [member, example]."""
        losses = self.loss(outputs.mT, y.mT.contiguous())
        return losses if self._class_weights is None else losses * self.example_weights(y)

    def example_weights(self, y: Tensor) -> Tensor | float:
        """Returns what each example counts in the loss: [member or 1, example]."""
        return 1.0 if self._class_weights is None else (y * self._class_weights).sum(-1)

    def with_penalties(self, loss: Tensor) -> Tensor:
        """Returns the objective, loss + lam * R(w): [member]."""
        for regularizer in self.regularizers.values():
            if (penalty := regularizer.penalty(self.parameters)) is not None:
                loss = loss + penalty
        return loss

    def schedule(self, step: int) -> Number:
        """Returns the learning rate of a step, as a fraction of its peak."""
        factor = partial(self.trainer.lr_factor, steps=self.steps)
        return self.streams.number("schedule", step, factor)

    def update_count(self, step: int) -> Number:
        return self.parameters.update_count(self.streams.number("count", step, lambda i: i + 1))

    @torch.no_grad()
    def refresh_batch_norm(self) -> None:
        """Recomputes batch norm's statistics for the present weights, over one clean epoch."""
        with self.network.averaging_batch_norm() as has_batch_norm:
            for step in range(self.steps_per_epoch if has_batch_norm else 0):
                self.model.forward(self.batch(step)[0], training=True)

    @cached_property
    def hidden_sizes(self) -> list[int]:
        """The number of units in each hidden layer on which a regularizer can act."""
        with torch.no_grad(), self.network.unchanged():
            activations, _ = self.model.hidden_activations(self.data.train.inputs(slice(2)))
        return [x[0].numel() // 2 for x in activations]

    @property
    def floats_per_example(self) -> int:
        return math.prod(self.task.input_shape) + sum(self.hidden_sizes) + self.task.outputs
