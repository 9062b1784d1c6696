"""How many runs a stack may hold, and how many stacks may share a GPU."""

import psutil
import torch

from regexp.backends.choice import captures
from regexp.datasets.data import Data
from regexp.errors import UsageError
from regexp.training.learner import Learner
from regexp.training.model import is_stackable

# A step keeps about this many copies of each activation and of each parameter.
ACTIVATION_COPIES, PARAMETER_COPIES = 6, 8
CHECKPOINT_COPIES = 2  # These exist while a checkpoint is written.
MAX_MEMBERS = {"cpu": 512, "mps": 1024, "cuda": 1024}
# On a CPU a stack is quickest while a step's tensors stay near the cache.
CPU_STEP_BYTES = 2**27
MAX_STACKS_ON_A_GPU = 4
MARGIN = 2  # The estimates are on the high side, and a run that might fit is not refused.


def stack_size(learner: Learner, data: Data, differs: bool) -> int:
    """Returns the most members for a stack of runs like `learner`.

    `data` is that of one run, and `differs` says whether the runs have different data sets.
    """
    if not is_stackable(learner.specs[0]["model"]):
        return 1
    trainer, most = learner.trainer, MAX_MEMBERS[learner.device.type]
    member_bytes = step_bytes(learner, len(data.train))
    if learner.device.type == "cpu":
        most = min(most, CPU_STEP_BYTES // member_bytes)
        member_bytes += CHECKPOINT_COPIES * (learner.parameters.flat.nbytes + _state_bytes(learner))
    if differs:  # Each member's data is held as it was loaded, and again in the stack's tensors.
        member_bytes += 2 * data.nbytes
    return max(1, min(trainer.stack_size or most, int(trainer.memory_gb * 2**30 / member_bytes)))


def check_batch_fits(learner: Learner, examples: int) -> None:
    needed = step_bytes(learner, examples)
    if learner.device.type == "cpu" and needed > MARGIN * psutil.virtual_memory().total:
        raise UsageError(
            f"One step would take about {needed / 2**30:,.0f} GB, which is more than this machine "
            "has. Give a smaller trainer.batch_size, with an optimizer that takes batches."
        )


def stacks_at_once(learner: Learner, members: int, examples: int) -> int:
    """Returns how many stacks may share the GPU.

    Only captured steps leave the host the time to feed several CUDA streams.
    """
    if not captures(learner):
        return 1
    stack_bytes = members * step_bytes(learner, examples)
    fitting = torch.cuda.mem_get_info(learner.device)[0] // (2 * stack_bytes)
    asked = (learner.trainer.stack_size or MAX_STACKS_ON_A_GPU * members) // members
    return max(1, min(MAX_STACKS_ON_A_GPU, asked, fitting))


def step_bytes(learner: Learner, examples: int) -> int:
    """Estimates the memory of one member's step, on a training set of this many examples."""
    size, flat = learner.trainer.batch_size or examples, learner.parameters.flat
    batch = examples if learner.optimizer.full_batch else min(size, examples)
    floats = ACTIVATION_COPIES * batch * learner.floats_per_example
    floats += PARAMETER_COPIES * flat.numel()
    return floats * flat.element_size() + _state_bytes(learner)


def _state_bytes(learner: Learner) -> int:
    return sum(each.nbytes for each in learner.optimizer.start(learner.parameters.flat).values())
