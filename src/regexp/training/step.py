"""One step of training, in the order of the lecture. Every tensor has a leading member axis."""

from collections.abc import Callable

import torch
from torch import Tensor

from regexp.optimizers.base import Evaluate, LineSearchOptimizer
from regexp.stack.network import State
from regexp.training.learner import Learner

Backpropagate = Callable[[Learner, Tensor, Tensor, int], tuple[Tensor, Tensor]]


@torch.enable_grad()
def forward_and_backward(
    learner: Learner, x: Tensor, y: Tensor, step: int
) -> tuple[Tensor, Tensor]:
    """Returns a batch's mean loss [member], and its gradient [member, parameter]."""
    outputs = learner.model.forward(x, learner.regularizers, step, training=True)  # with noise
    loss = learner.example_losses(outputs, y).mean(1)
    return loss.detach(), learner.network.gradient(loss)


@torch.no_grad()
def train_step(
    learner: Learner, state: State, step: int, backpropagate: Backpropagate = forward_and_backward
) -> None:
    model, parameters, optimizer = learner.model, learner.parameters, learner.optimizer
    regularizers, schedule = learner.regularizers, learner.schedule(step)

    @learner.compile  # A backend may compile this function. Calling it twice gives the same result.
    def loss_and_gradient() -> tuple[Tensor, Tensor]:
        x, y = learner.batch(step)  # batch
        x, y = learner.augment(x, y, step)  # augment
        return backpropagate(learner, x, y, step)  # forward, loss and gradient

    if isinstance(optimizer, LineSearchOptimizer):  # BFGS chooses for itself where to evaluate.
        optimizer.search(parameters, _with_penalties(learner, loss_and_gradient), state, step == 0)
        return
    _, g = loss_and_gradient()
    for regularizer in regularizers.values():
        g = regularizer.loss_gradient(g, model.network, loss_and_gradient)  # SAM's second pass
    count, lr = learner.update_count(step), optimizer.learning_rate(schedule)
    with parameters.skipping_unused(state.values()):
        for regularizer in regularizers.values():
            regularizer.add_penalty_gradient(parameters, g)  # penalty
        with parameters.scaling_updates():  # A pretrained backbone learns more slowly.
            for name, regularizer in regularizers.items():
                g = regularizer.gradient(g, learner.streams(name, step, "gradient"))  # noise
                regularizer.before_update(parameters, lr)  # decay
            optimizer.update(parameters, g, state, count, schedule)  # update
        for regularizer in (each for each in regularizers.values() if each.proximal):
            step_sizes = parameters.scaled(optimizer.step_sizes(parameters, state, count, schedule))
            regularizer.proximal_step(parameters, step_sizes)  # proximal step
        for regularizer in regularizers.values():
            regularizer.after_step(parameters)  # projection


def _with_penalties(learner: Learner, loss_and_gradient: Evaluate) -> Evaluate:
    """Returns a function that gives the whole objective and its gradient, for a line search."""

    def objective_and_gradient() -> tuple[Tensor, Tensor]:
        (loss, g), parameters = loss_and_gradient(), learner.parameters
        for regularizer in learner.regularizers.values():
            regularizer.add_penalty_gradient(parameters, g)
        for name in parameters.unused:
            parameters.view(g, name).zero_()
        return learner.with_penalties(loss), g

    return objective_and_gradient
