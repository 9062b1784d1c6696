"""A fully connected layer for every member of a stack."""

import torch
from torch import Tensor
from torch.overrides import handle_torch_function, has_torch_function_unary

NARROW = 16


def dense(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Applies weight [member, out, in] to x [member or 1, example, in]: [member, example, out].

    The result has examples innermost in memory. Narrow layers are several times faster that way.
    """
    if has_torch_function_unary(x):
        return handle_torch_function(dense, (x,), x, weight, bias)
    columns = x.mT.contiguous() if x.shape[2] < NARROW else x.mT
    columns = columns.expand(len(weight), -1, -1)
    if bias is None:
        return torch.bmm(weight, columns).mT
    return torch.baddbmm(bias[..., None], weight, columns).mT
