"""L2 regularization: R(w) = ½‖w‖². Its gradient is w, so it pulls on large weights most."""

from dataclasses import dataclass

from torch import Tensor

from regexp.regularizers.penalty import Penalty


@dataclass(frozen=True, kw_only=True)
class L2(Penalty):
    def size(self, w: Tensor) -> Tensor:
        return 0.5 * w.square().sum((1, 2))

    def size_gradient(self, w: Tensor) -> Tensor:
        return w
