"""A model is a network and its forward pass. Prediction needs nothing else."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

import torch
from torch import Tensor

from regexp.models.base import StackableModel
from regexp.models.modules.building import ModuleBuilder
from regexp.regularizers.base import Regularizer, Site, overriding
from regexp.stack.components import TARGET, Settings, build, class_named
from regexp.stack.fields import along
from regexp.stack.network import ForwardHooks, Network
from regexp.stack.streams import Streams, derived_seed

BLANK_EXAMPLES = 64


@dataclass(frozen=True)
class Task:
    """What a model must know of the data."""

    input_shape: tuple[int, ...]
    outputs: int
    classifies: bool
    statistics: tuple[Tensor, Tensor] | None = None
    """The mean and the standard deviation of each channel of the inputs: [member or 1, channel]."""

    def standardize(self, x: Tensor) -> Tensor:
        if self.statistics is None:
            return x
        mean, std = self.statistics
        return (x - along(mean[:, None], x)).div_(along(std[:, None], x))


def is_stackable(model: Settings) -> bool:
    return issubclass(class_named(model[TARGET]), StackableModel)


def build_network(
    model: Settings,
    task: Task,
    streams: Streams,
    examples: Callable[[], Tensor] | None,
    undoes_softmax: bool = True,
) -> Network:
    """Builds the network that the settings `model` describe.

    `examples` gives the first training inputs. It is None if stored weights are to be loaded.
    """
    if is_stackable(model):
        network: Network = build([model]).network(task.input_shape, task.outputs, streams)
        return network
    blank = partial(
        torch.ones, BLANK_EXAMPLES, *task.input_shape, device=streams.device, dtype=streams.dtype
    )
    x = task.standardize(examples())[0] if examples else blank()
    builder = ModuleBuilder(model, task.outputs, x)
    return builder.network(
        derived_seed(streams.seeds[0], "init"), undoes_softmax and task.classifies
    )


@dataclass(frozen=True)
class Model:
    network: Network
    task: Task
    streams: Streams
    in_bf16: bool
    evaluated_with: Mapping[str, Regularizer] = field(default_factory=dict)
    """The regularizers that act on a pass which names none, as AP2 does."""

    def forward(
        self,
        x: Tensor,
        regularizers: Mapping[str, Regularizer] | None = None,
        draw: int | str = 0,
        training: bool = False,
    ) -> Tensor:
        """Maps inputs [member or 1, example, ...] to outputs [member, example, output].

        By default this is the run's own prediction, which has no noise. `regularizers` add
        theirs, and `{}` gives the plain network. The same `draw` gives the same noise.
        """
        regularizers = self.evaluated_with if regularizers is None else regularizers
        noise = self.streams
        on_weights, on_activations, on_branches = (
            overriding(regularizers, hook) for hook in ("weight", "activation", "residual")
        )

        def weight(key: str, w: Tensor) -> Tensor:
            for name, regularizer in on_weights:
                w = regularizer.weight(w, noise(name, draw, key))
            return w

        def activation(layer: int, x: Tensor, site: Site = "hidden") -> Tensor:
            for name, regularizer in on_activations:
                x = regularizer.activation(x, site, noise(name, draw, layer))
            return x

        def residual(depth: float, branch: Tensor) -> Tensor:
            for name, regularizer in on_branches:
                branch = regularizer.residual(branch, depth, noise(name, draw, f"branch {depth}"))
            return branch

        hooks = ForwardHooks(
            weight if on_weights else None,
            activation if on_activations else None,
            residual if on_branches else None,
        )
        outputs = self._run(activation(0, self.inputs(x), "input"), hooks, training)
        for name, regularizer in regularizers.items():
            outputs = regularizer.output(outputs, self.task.classifies, noise(name, draw))
        return outputs.to(self.streams.dtype)

    def inputs(self, x: Tensor) -> Tensor:
        """Returns the examples as the first layer gets them, before any noise is added."""
        return self.network.preprocess(self.task.standardize(x))

    def hidden_activations(self, x: Tensor) -> tuple[list[Tensor], Tensor]:
        """Returns the activations [member, example, ...] of a clean pass, and its outputs."""
        activations = []

        def keep(_layer: int, hidden: Tensor) -> Tensor:
            activations.append(hidden)
            return hidden

        hooks = ForwardHooks(hidden=keep)
        return activations, self.network.forward(self.inputs(x), hooks, training=False)

    def _run(self, x: Tensor, hooks: ForwardHooks, training: bool) -> Tensor:
        if not self.in_bf16:
            return self.network.forward(x, hooks, training)
        # A captured step must cast the weights anew each time, so autocast keeps no copies.
        with torch.autocast(self.streams.device.type, torch.bfloat16, cache_enabled=False):
            return self.network.forward(x, hooks, training)
