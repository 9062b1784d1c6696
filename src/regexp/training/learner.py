"""A stack of runs as one model: its components, its forward pass and one step of training."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from functools import cached_property, partial
from itertools import count
from operator import call
from typing import Any

import torch
from torch import Tensor

from regexp.augmentations.base import Augmentation
from regexp.datasets.base import Data
from regexp.optimizers.base import Optimizer, State
from regexp.regularizers.base import Regularizer, Site
from regexp.stack.components import Settings, build, is_capturable
from regexp.stack.parameters import is_weight, joined
from regexp.stack.streams import Streams, derived_seed
from regexp.training.batches import Order, StackData
from regexp.training.compilation import Pass
from regexp.training.hardware import device_for, has_bf16
from regexp.training.losses import choose_loss
from regexp.training.networks import build_network, is_stackable
from regexp.training.trainer import Trainer

LEAST_PARAMETERS_FOR_BF16 = 50_000  # below this, casting costs more than it saves


class Learner:
    def __init__(self, specs: Sequence[Settings], data: Sequence[Data]) -> None:
        first = specs[0]
        self.specs, self.members = specs, len(specs)
        self.trainer: Trainer = build([first["trainer"]])
        self.device = device_for(first)
        self.dtype = torch.float64 if self.trainer.precision == "fp64" else torch.float32

        self.optimizer: Optimizer = self._build([spec["optimizer"] for spec in specs])
        self.regularizers: dict[str, Regularizer] = self.components("regularizer")
        augmentations: dict[str, Augmentation] = self.components("augmentation")
        self.augmentations = dict(sorted(augmentations.items(), key=lambda item: item[1].stage))

        self.streams = Streams([spec["seed"] for spec in specs], self.device, self.dtype)
        self.data = StackData(data, self.device, self.dtype)
        self.classifies = bool(data[0].classes)
        self.loss = choose_loss(self.trainer.loss, self.classifies)
        self.input_shape = data[0].train.x.shape[1:]
        self.network = build_network(first["model"], self.data, self.streams)
        self.parameters = self.network.parameters

        examples = len(self.data.train)
        self.steps_per_epoch = 1 if self.optimizer.exact else self.trainer.steps_per_epoch(examples)
        self.epochs = self.trainer.epoch_count(self.steps_per_epoch)
        self.steps = self.epochs * self.steps_per_epoch
        self.order = Order(self.streams, examples, self.steps_per_epoch)
        self.compilation: Callable[[Pass], tuple[Tensor, Tensor]] = call

    def components(self, group: str) -> dict[str, Any]:
        names = sorted(self.specs[0][group])
        return {name: self._build([spec[group][name] for spec in self.specs]) for name in names}

    def _build(self, members: Sequence[Settings]) -> Any:
        return build(members, device=self.device, dtype=self.dtype)

    @cached_property
    def precision(self) -> str:
        if self.trainer.precision != "auto":
            return self.trainer.precision
        is_large = self.parameters.flat.shape[1] >= LEAST_PARAMETERS_FOR_BF16
        return "bf16" if is_large and self.classifies and has_bf16(self.device) else "fp32"

    @cached_property
    def is_capturable(self) -> bool:
        spec = self.specs[0]
        methods = [*spec["regularizer"].values(), *spec["augmentation"].values()]
        return all(map(is_capturable, [spec["model"], spec["optimizer"], *methods]))

    @cached_property
    def hidden_sizes(self) -> list[int]:
        """For one example, the number of activations at each place a regularizer can act."""
        with torch.no_grad():
            activations, _ = self.hidden_activations(self.data.train.take(slice(2))[0])
        return [x[0].numel() // 2 for x in activations]

    def hidden_activations(self, x: Tensor) -> tuple[list[Tensor], Tensor]:
        """Those of a clean pass, each [member, example, ...], and its outputs."""
        activations = []

        def note(hidden: Tensor) -> Tensor:
            activations.append(hidden)
            return hidden

        named = self.parameters.named
        return activations, self.network.forward(self.data.standardise(x), named, note, False)

    @property
    def floats_per_example(self) -> int:
        return math.prod(self.input_shape) + sum(self.hidden_sizes) + self.data.train.y.shape[-1]

    def forward(
        self,
        x: Tensor,
        regularizers: Mapping[str, Regularizer] | None = None,
        draw: int | str = 0,
        training: bool = False,
    ) -> Tensor:
        """Outputs [member, example, output]. Clean, unless `regularizers` add a draw of noise."""
        acting, sites = (regularizers or {}).items(), count()

        def at(site: Site, x: Tensor) -> Tensor:
            place = next(sites)
            for name, regularizer in acting:
                x = regularizer.activation(x, site, self.streams(name, draw, place))
            return x

        named = dict(self.parameters.named)
        for name, regularizer in acting:
            for key in [key for key in named if is_weight(named[key])]:
                named[key] = regularizer.weight(named[key], self.streams(name, draw, key))
        x = at("input", self.data.standardise(x))
        is_mixed = self.precision == "bf16"
        with torch.autocast(self.device.type, torch.bfloat16) if is_mixed else nullcontext():
            outputs = self.network.forward(x, named, partial(at, "hidden"), training)
        for name, regularizer in acting:
            outputs = regularizer.output(outputs, self.classifies, self.streams(name, draw))
        return outputs.to(self.dtype)

    def example_losses(self, outputs: Tensor, y: Tensor) -> Tensor:
        """[member, example, output] -> [member, example]."""
        return self.loss(outputs.mT, y.mT.contiguous())

    def batch(self, step: int) -> tuple[Tensor, Tensor]:
        """The augmented inputs and the targets of a step."""
        streams, order = self.streams, self.order
        rows = streams.tensor("rows", step, order.rows) if self.steps_per_epoch > 1 else None
        x, y = self.data.train.take(slice(None) if rows is None else rows)
        for name, augmentation in self.augmentations.items():
            noise = streams(name, step)
            noise.rows = torch.arange(x.shape[1], device=x.device)[None] if rows is None else rows
            noise.epoch = streams.number("epoch", step, order.epoch)
            x, y = augmentation(x, y, noise)
        for regularizer in self.regularizers.values():
            y = regularizer.targets(y)
        return x, y

    def objective(self, step: int, whole: bool = True) -> Tensor:
        """Mean loss + lam * R on a step's batch: [member]. Unless `whole`, autograd's part."""
        if not self.is_capturable:
            self._seed_torch(step)
        x, y = self.batch(step)
        outputs = self.forward(x, self.regularizers, step, training=True)
        total = self.example_losses(outputs, y).mean(1)
        for regularizer in self.regularizers.values():
            by_autograd = regularizer.route == "autograd"
            if whole or by_autograd:
                with torch.set_grad_enabled(torch.is_grad_enabled() and by_autograd):
                    penalty = regularizer.penalty(self.parameters)
                total = total if penalty is None else total + penalty
        return total

    def _seed_torch(self, step: int) -> None:
        """The user's module may draw from torch's own generator, as `nn.Dropout` does."""
        if not is_stackable(self.specs[0]["model"]):
            on_cpu = self.device.type == "cpu"
            seed = torch.default_generator.manual_seed if on_cpu else torch.manual_seed
            seed(derived_seed(self.streams.seeds[0], "module", step))

    def _objective_and_gradient(self, step: int) -> tuple[Tensor, Tensor]:
        with torch.enable_grad():
            objective = self.objective(step, whole=self.optimizer.exact)
            gradient = self.parameters.gradient(objective)
        for regularizer in self.regularizers.values():
            if regularizer.route == "slope":
                regularizer.add_slope(self.parameters, gradient)
        return objective.detach(), joined(gradient)

    @torch.no_grad()
    def step(self, step: int, state: State) -> None:
        parameters, streams = self.parameters, self.streams
        schedule = streams.number(
            "schedule", step, partial(self.trainer.lr_factor, steps=self.steps)
        )
        number = streams.number("count", step, lambda step: step + 1)
        lr = self.optimizer.learning_rate(schedule) if self.regularizers else None

        def evaluate() -> tuple[Tensor, Tensor]:
            objective, g = self.compilation(partial(self._objective_and_gradient, step))
            for name, regularizer in self.regularizers.items():
                g = regularizer.gradient(g, streams(name, step, "gradient"))
                if lr is not None:
                    regularizer.before_update(parameters, lr)
            return objective, g

        self.optimizer.step(parameters, evaluate, state, number, schedule)
        for regularizer in self.regularizers.values():
            if regularizer.route == "proximal":
                reach = self.optimizer.reach(parameters, state, number, schedule)
                regularizer.proximal_step(parameters, parameters.split(reach))
        for regularizer in self.regularizers.values():
            regularizer.after_step(parameters)

    def tensors(self) -> dict[str, Tensor]:
        """The parameters and buffers by name. Writing to them changes the network."""
        return self.parameters.split(self.parameters.flat) | self.network.buffers
