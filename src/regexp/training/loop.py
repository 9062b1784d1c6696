"""The training loop: take steps, evaluate now and then, and tell the methods about both."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Protocol

import torch
from torch import Tensor

from regexp.regularizers.base import overriding
from regexp.regularizers.best_weights import with_best_weights
from regexp.stack.network import State
from regexp.training.curves import Curves
from regexp.training.evaluation import SAMPLE_SIZE, measure, objective
from regexp.training.learner import Learner

FLUSH_EVERY, NEGLIGIBLE = 64, 1e-18

Work = Callable[[Learner, int], object]
"""Does something for a given step, in place, on tensors that outlive it."""


class Backend(Protocol):
    """A way to carry out steps. Whichever is used, they are the steps of `train_step`."""

    def stepper(self, learner: Learner, state: State) -> Callable[[int], object]:
        """Returns a function that takes a given training step. `state` is the optimizer's."""

    def repeat(self, learner: Learner, work: Work) -> Callable[[int], object]:
        """Returns a function that does `work` for a given step."""


class Training:
    def __init__(self, learner: Learner, backend: Backend) -> None:
        self.learner, self.step, self._backend = learner, 0, backend
        flat = learner.parameters.flat
        self.initial, self.curves = flat.clone(), Curves(flat)
        self._optimizer_state = learner.optimizer.start(flat)
        self._take_step = backend.stepper(learner, self._optimizer_state)
        self._stopped = flat.new_zeros(len(flat), dtype=torch.bool)
        self._methods = with_best_weights(learner.regularizers)
        every_epoch = overriding(self._methods, "on_evaluation_end")
        self._points: int = learner.epochs if every_epoch else learner.trainer.evaluations
        with torch.no_grad():
            for method in self._methods.values():
                method.on_train_start(learner)

    @torch.no_grad()
    def steps(self) -> Iterator[int]:
        """Trains, and pauses after each step at a point where the state can be saved."""
        learner = self.learner
        while self.step < learner.steps and not (self.has_evaluated and self._stopped.all()):
            self._take_step(self.step)
            self.step += 1
            if self.step % FLUSH_EVERY == 0:
                self._flush_tiny_values()
            for method in self._methods.values():
                method.on_step_end(learner, self.step)
            if self.has_evaluated:
                self._evaluate()
            yield self.step

    @property
    def has_evaluated(self) -> bool:
        """Whether the latest step ended an epoch that has a point on the curves."""
        epoch, remainder = divmod(self.step, self.learner.steps_per_epoch)
        if remainder or not epoch:
            return False
        epochs: int = self.learner.epochs
        return epoch * self._points // epochs > (epoch - 1) * self._points // epochs

    def _flush_tiny_values(self) -> None:
        """Sets tiny values to zero. Decay makes denormal floats, on which processors are slow."""
        for tensor in (self.learner.parameters.flat, *self._optimizer_state.values()):
            if tensor.dtype == torch.float32:
                tensor.copy_(tensor.hardshrink(NEGLIGIBLE))

    def _evaluate(self) -> None:
        learner, running = self.learner, ~self._stopped
        with learner.network.unchanged():
            for method in self._methods.values():
                method.on_evaluation_start(learner)
            metrics = measure(learner, "train", "val", sampled=self.step < learner.steps)
            self.curves.append(self.step // learner.steps_per_epoch, metrics, running)
            self._stopped |= ~metrics["train_loss"].isfinite()
            for method in self._methods.values():
                stops = method.on_evaluation_end(learner, self.curves.so_far(), running)
                self._stopped |= False if stops is None else stops

    @torch.no_grad()
    def finish(self) -> tuple[dict[str, Tensor], Tensor]:
        """Puts the final weights in the network. Returns their metrics, and which runs diverged."""
        learner, reported = self.learner, State()
        for method in self._methods.values():
            method.on_evaluation_start(learner)
        for method in self._methods.values():
            reported |= method.on_train_end(learner)
        are_replaced = bool(overriding(self._methods, "on_train_end"))
        is_measured = self.step == learner.steps and not are_replaced
        metrics = self.curves.latest() if is_measured else measure(learner, "train", "val")
        metrics = {"objective": self._final_objective(), **metrics, **measure(learner, "test")}
        diverged = ~(metrics["objective"] + metrics["train_loss"]).isfinite()
        if not are_replaced:
            diverged |= ~self.curves.so_far()["train_loss"].isfinite().all(1)
        return metrics | reported, diverged

    def _final_objective(self) -> Tensor:
        """Averages what was minimized, noise and penalties included, over up to one more epoch."""
        learner, total = self.learner, self.initial.new_zeros(self.learner.members)
        steps = math.ceil(learner.steps_per_epoch * min(SAMPLE_SIZE / len(learner.data.train), 1))
        add = self._backend.repeat(learner, lambda each, step: total.add_(objective(each, step)))
        with learner.network.unchanged():
            for step in range(learner.steps, learner.steps + steps):
                add(step)
        return total / steps

    def state_dict(self) -> State:
        """Returns all that changes as training goes on, besides `step`."""
        groups = {"network": self.learner.network.state(), **self._groups()}
        state = {f"{g}/{name}": t for g, group in groups.items() for name, t in group.items()}
        return state | {"stopped": self._stopped}

    def load_state_dict(self, state: Mapping[str, Tensor]) -> None:
        def part(group: str) -> State:
            names = (name for name in state if name.startswith(f"{group}/"))
            return {name.removeprefix(f"{group}/"): state[name] for name in names}

        self.learner.network.load_state(part("network"))
        self._stopped.copy_(state["stopped"])
        for name, group in self._groups().items():
            group |= {key: _moved(t, self.learner.device) for key, t in part(name).items()}

    def _groups(self) -> dict[str, State]:
        methods = {f"method {name}": method.state for name, method in self._methods.items()}
        return {"optimizer": self._optimizer_state, "curves": self.curves.state, **methods}


def _moved(tensor: Tensor, device: torch.device) -> Tensor:
    """Copies a tensor to the device, unless it is float64 and the device has no such type."""
    stays = tensor.dtype == torch.float64 and device.type == "mps"
    return tensor.to(tensor.device if stays else device, copy=True)
