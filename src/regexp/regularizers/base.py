"""What the trainer asks of a regularizer. Override the hooks you need; the rest do nothing.

`regexp.training.step` shows where each hook of a step is called.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, Protocol

import torch
from torch import Tensor

from regexp.errors import UsageError
from regexp.stack.fields import Knob
from regexp.stack.network import Network, State
from regexp.stack.parameters import Parameters
from regexp.stack.problem import Problem
from regexp.stack.streams import Stream

Site = Literal["input", "hidden"]


class TrainingRun(Protocol):
    """What the hooks around the steps may use of a stack in training."""

    network: Network
    steps: int
    steps_per_epoch: int

    def refresh_batch_norm(self) -> None:
        """Recomputes batch norm's statistics for the present weights."""


@dataclass(frozen=True, kw_only=True)
class Regularizer:
    knob: ClassVar[Knob]

    @property
    def smooth(self) -> bool:
        """Whether the objective stays differentiable and free of noise, as BFGS needs."""
        return False

    @property
    def proximal(self) -> bool:
        """Whether `proximal_step`, and not the gradient, applies the penalty."""
        return False

    @cached_property
    def state(self) -> State:
        """The method's memory, which checkpoints keep. Each tensor has the member axis first."""
        return {}

    def check(self, problem: Problem) -> None:
        """Raises a `UsageError` if this regularizer could do nothing here."""

    def for_evaluation(self) -> "Regularizer | None":
        """Returns a regularizer that is to act whenever the network is evaluated or predicts.

        It must draw no noise. Most methods return None, which leaves those passes clean.
        """
        return None

    # These hooks act within a step, in this order.

    def targets(self, y: Tensor) -> Tensor:
        """Returns the soft labels to train on: [member, example, output]."""
        return y

    def weight(self, w: Tensor, noise: Stream) -> Tensor:
        """Returns the weights [member, out, in, ...] that this step's forward pass uses."""
        return w

    def activation(self, x: Tensor, site: Site, noise: Stream) -> Tensor:
        """Returns what the next layer sees of the inputs or of a hidden layer."""
        return x

    def residual(self, branch: Tensor, depth: float, noise: Stream) -> Tensor:
        """Returns what a residual block adds to its input. `depth` is 1 for the last block."""
        return branch

    def output(self, outputs: Tensor, classifies: bool, noise: Stream) -> Tensor:
        """Returns what the loss sees of the network's outputs: [member, example, output]."""
        return outputs

    def loss_gradient(
        self, g: Tensor, network: Network, evaluate: Callable[[], tuple[Tensor, Tensor]]
    ) -> Tensor:
        """Returns the gradient [member, parameter] that stands for the loss's own, `g`.

        `evaluate` gives the loss and its gradient on the same batch, at the present parameters.
        """
        return g

    def penalty(self, parameters: Parameters) -> Tensor | None:
        """Returns lam * R(w), which is added to the mean loss: [member]."""
        return None

    def add_penalty_gradient(self, parameters: Parameters, g: Tensor) -> None:
        """Adds the gradient of `penalty` to `g` [member, parameter], by autograd."""
        if type(self).penalty is Regularizer.penalty or self.proximal:
            return
        with torch.enable_grad():
            if (penalty := self.penalty(parameters)) is not None and penalty.requires_grad:
                g += parameters.gradient(penalty)

    def gradient(self, g: Tensor, noise: Stream) -> Tensor:
        """Returns the gradient that the optimizer gets: [member, parameter]."""
        return g

    def before_update(self, parameters: Parameters, lr: Tensor) -> None:
        """Changes the weights in place, once their gradient is known."""

    def proximal_step(self, parameters: Parameters, step_sizes: Tensor) -> None:
        """Applies the penalty in place, after a step of `step_sizes` [member, parameter]."""

    def after_step(self, parameters: Parameters) -> None:
        """Changes the weights in place, once the optimizer has updated them."""

    # These hooks act around the steps. What they must remember goes into `self.state`.

    def on_train_start(self, run: TrainingRun) -> None:
        """Is called before the first step, and also before a checkpoint is loaded."""

    def on_step_end(self, run: TrainingRun, steps_done: int) -> None:
        """Is called after each step."""

    def on_evaluation_start(self, run: TrainingRun) -> None:
        """May put other weights in the network, to be evaluated and in the end to be delivered.

        Training goes on from the weights as they were.
        """

    def on_evaluation_end(
        self, run: TrainingRun, curves: dict[str, Tensor], running: Tensor
    ) -> Tensor | None:
        """Sees the curves [member, epoch] after every epoch, and may return who stops: [member]."""
        return None

    def on_train_end(self, run: TrainingRun) -> dict[str, Tensor]:
        """Has the last word on the weights, and returns any metrics [member] of its own."""
        return {}

    def review(self, curves: dict[str, Tensor]) -> tuple[Tensor, Tensor] | None:
        """Chooses an epoch by the curves [member, epoch]. If overridden, it is called every epoch.

        Returns two masks [member]: whose present weights to deliver, and who stops here.
        """
        return None


def overriding(regularizers: Mapping[str, Regularizer], hook: str) -> list[tuple[str, Regularizer]]:
    """Returns the regularizers that define a hook, with their names."""
    inherited = getattr(Regularizer, hook)
    return [pair for pair in regularizers.items() if getattr(type(pair[1]), hook) is not inherited]


def evaluation_forms(regularizers: Mapping[str, Regularizer]) -> dict[str, Regularizer]:
    """Returns what takes the place of these regularizers when the network is evaluated."""
    forms = {name: regularizer.for_evaluation() for name, regularizer in regularizers.items()}
    return {name: form for name, form in forms.items() if form is not None}


def require_hidden_layer(problem: Problem, name: str, remedy: str) -> None:
    if not problem.hidden_sites:
        raise UsageError(f"{name} acts on hidden activations, and this model has none. {remedy}")
