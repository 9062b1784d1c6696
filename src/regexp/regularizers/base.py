"""What the trainer asks of a regularizer. Override the hooks you need; the rest do nothing."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from torch import Tensor

from regexp.errors import UsageError
from regexp.stack.fields import Knob
from regexp.stack.parameters import Parameters
from regexp.stack.problem import Problem
from regexp.stack.streams import Stream

Site = Literal["input", "hidden"]
Route = Literal["autograd", "slope", "proximal"]


@dataclass(frozen=True, kw_only=True)
class Regularizer:
    knob: ClassVar[Knob]

    @property
    def smooth(self) -> bool:
        """Whether the objective stays differentiable and free of noise, as BFGS needs."""
        return False

    @property
    def route(self) -> Route:
        """What applies the penalty: its gradient by autograd, `add_slope` or `proximal_step`."""
        return "autograd"

    def check(self, problem: Problem) -> None:
        """Raise a `UsageError` if this regularizer could do nothing here."""

    def penalty(self, parameters: Parameters) -> Tensor | None:
        """lam * R(w), added to the mean loss: [member]."""
        return None

    def add_slope(self, parameters: Parameters, gradient: dict[str, Tensor]) -> None:
        """Add the penalty's gradient to the entries of `gradient`."""

    def weight(self, w: Tensor, noise: Stream) -> Tensor:
        """The weights [member, out, in, ...] that this step's forward pass uses."""
        return w

    def activation(self, x: Tensor, site: Site, noise: Stream) -> Tensor:
        """What the next layer sees of the inputs or a hidden layer: [member, example, ...]."""
        return x

    def output(self, outputs: Tensor, classifies: bool, noise: Stream) -> Tensor:
        """What the loss sees of the network's outputs: [member, example, output]."""
        return outputs

    def targets(self, y: Tensor) -> Tensor:
        """The soft labels to train on: [member, example, output]."""
        return y

    def gradient(self, g: Tensor, noise: Stream) -> Tensor:
        """The gradient that the optimizer gets: [member, parameter]."""
        return g

    def before_update(self, parameters: Parameters, lr: Tensor) -> None:
        """Change the weights in place, once their gradient is known."""

    def proximal_step(self, parameters: Parameters, reach: dict[str, Tensor]) -> None:
        """Apply the penalty in place. `reach` is the size of the step, for each parameter."""

    def after_step(self, parameters: Parameters) -> None:
        """Change the weights in place, once the optimizer has stepped."""

    def review(self, curves: dict[str, Tensor]) -> tuple[Tensor, Tensor] | None:
        """Judge the metrics so far [member, epoch]. If overridden, it is called every epoch.

        Returns two masks [member]: whose present weights to deliver, and who stops here.
        """
        return None


def require_hidden_layer(problem: Problem, name: str, mend: str) -> None:
    if not problem.hidden_sites:
        raise UsageError(
            f"{name} acts on hidden activations, and this model has none (in an nn.Module they "
            f"must be layers, such as nn.ReLU). {mend}"
        )
