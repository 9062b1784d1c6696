"""Start members from the weights of earlier runs."""

from collections.abc import Callable

import numpy as np
import torch

from regexp.errors import RegexpError
from regexp.training.learner import Learner


def start_from_earlier_runs(
    learner: Learner, weights_of: Callable[[str], dict[str, np.ndarray]]
) -> None:
    """Copies the layers of the same name and shape. The others keep their initialization."""
    for member, spec in enumerate(learner.specs):
        if not (source := spec["trainer"]["init_from"]):
            continue
        earlier, own = weights_of(source), learner.network.state_dict()
        fitting = [n for n in own if n in earlier and earlier[n].shape == own[n].shape[1:]]
        if not fitting:
            raise RegexpError(
                f"No layer of run {source} has the name and shape of one in this model. "
                "Give both the same first layers, or leave out trainer.init_from."
            )
        started = {name: tensor.clone() for name, tensor in own.items()}
        for name in fitting:
            started[name][member] = torch.from_numpy(earlier[name])
        learner.network.load_state(started)
