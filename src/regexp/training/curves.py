"""The learning curves of a stack."""

import torch
from torch import Tensor

METRICS = ("train_loss", "train_error", "val_loss", "val_error")


class Curves:
    """They grow point by point, since early stopping may end a run long before its last epoch."""

    def __init__(self, flat: Tensor) -> None:
        members = len(flat)
        self.state = {name: flat.new_zeros(members, 0) for name in METRICS}
        self.state["epoch"] = flat.new_zeros(members, 0, dtype=torch.int64)
        self.state["length"] = flat.new_zeros(members, dtype=torch.int64)

    def append(self, epoch: int, metrics: dict[str, Tensor], running: Tensor) -> None:
        """Adds a point. It counts only for the members that are still `running`."""
        for name, values in {**metrics, "epoch": torch.full_like(self.lengths, epoch)}.items():
            self.state[name] = torch.cat([self.state[name], values[:, None]], dim=1)
        self.state["length"] += running

    @property
    def lengths(self) -> Tensor:
        """How many of the points belong to each member."""
        return self.state["length"]

    def so_far(self) -> dict[str, Tensor]:
        """Returns the epochs and each metric as [member, point]."""
        return {name: self.state[name] for name in ("epoch", *METRICS)}

    def latest(self) -> dict[str, Tensor]:
        return {name: self.state[name][:, -1] for name in METRICS}
