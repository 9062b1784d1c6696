"""Chooses the backend for a stack."""

from regexp.backends.cuda_graph import CudaGraph, is_supported
from regexp.backends.eager import Eager
from regexp.models.perceptron import Perceptron
from regexp.regularizers.additive_noise import InputNoise
from regexp.regularizers.base import overriding
from regexp.regularizers.dropout import Dropout
from regexp.regularizers.gaussian_dropout import GaussianDropout
from regexp.stack.components import TARGET, class_named, is_capturable, step_components
from regexp.training.learner import Learner
from regexp.training.loop import Backend
from regexp.training.losses import cross_entropy, squared

FORWARD_HOOKS = ("weight", "activation", "output")
MAX_FUSED_PARAMETERS = 50_000  # In larger layers, torch's matrix products are as fast.


def backend_for(learner: Learner) -> Backend:
    if learner.trainer.fuse is True and can_fuse(learner):
        from regexp.backends.fused.backend import Fused  # Numba takes a while to import.

        return Fused()
    return CudaGraph(compiles=learner.trainer.compile) if captures(learner) else Eager()


def can_fuse(learner: Learner) -> bool:
    """Says whether the kernel computes this stack's forward pass, and sooner than torch does."""
    model, regularizers = learner.specs[0]["model"], learner.regularizers
    if class_named(model[TARGET]) is not Perceptron:
        return False
    hooked = [each for hook in FORWARD_HOOKS for _, each in overriding(regularizers, hook)]
    return (
        learner.device.type == "cpu"
        and learner.trainer.precision not in ("bf16", "fp64")
        and (model["output"], model["batch_norm"]) == ("identity", "none")
        and model["activation"] != "gelu"
        and learner.loss in (cross_entropy, squared)
        and all(type(each) in (Dropout, GaussianDropout, InputNoise) for each in hooked)
        and learner.parameters.flat.shape[1] <= MAX_FUSED_PARAMETERS
    )


def captures(learner: Learner) -> bool:
    is_asked = learner.device.type == "cuda" and learner.trainer.capture
    return is_asked and is_supported() and can_capture(learner)


def can_capture(learner: Learner) -> bool:
    is_in_memory = learner.data.train.on_disk is None
    return is_in_memory and all(map(is_capturable, step_components(learner.specs[0])))
