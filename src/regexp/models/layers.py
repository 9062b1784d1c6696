"""What the built-in modules share, and a user's module may use too."""

from collections.abc import Callable

from torch import Tensor
from torch.overrides import handle_torch_function, has_torch_function_unary

from regexp.errors import UsageError
from regexp.stack.moments import Moments


def image_channels(input_shape: tuple[int, ...]) -> int:
    if len(input_shape) != 3:
        hint = " For gray images, add dataset.channels=none." if len(input_shape) == 2 else ""
        raise UsageError(
            f"This model needs images, but an example has the shape {list(input_shape)}. "
            f"Choose model=mlp, or a data set of images.{hint}"
        )
    return input_shape[0]


def residual_branch(branch: Tensor, depth: float) -> Tensor:
    """Marks the `branch` in `x + branch`, so that stochastic depth can drop it.

    `depth` is l / L for the l-th of a network's L residual blocks.
    """
    # torch hands the call to whatever applies the hooks of this pass, if anything does.
    witness = branch.m if isinstance(branch, Moments) else branch
    if has_torch_function_unary(witness):
        return handle_torch_function(residual_branch, (witness,), branch, depth)
    return branch


def hidden_layer(x: Tensor) -> Tensor:
    """Marks `x` as a hidden layer for methods such as dropout, though no activation made it."""
    return handle_torch_function(hidden_layer, (x,), x) if has_torch_function_unary(x) else x


def without_hooks(layers: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    """Applies layers whose activations no method is to change."""
    # torch switches off whatever handles a call, for as long as that call lasts.
    if has_torch_function_unary(x):
        return handle_torch_function(without_hooks, (x,), layers, x)
    return layers(x)
