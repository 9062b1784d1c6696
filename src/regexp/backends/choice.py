"""Chooses the backend for a stack."""

from regexp.backends.cuda_graph import CudaGraph, is_supported
from regexp.backends.eager import Eager
from regexp.stack.components import is_capturable, step_components
from regexp.training.learner import Learner
from regexp.training.loop import Backend


def backend_for(learner: Learner) -> Backend:
    return CudaGraph(compiles=learner.trainer.compile) if captures(learner) else Eager()


def captures(learner: Learner) -> bool:
    is_asked = learner.device.type == "cuda" and learner.trainer.capture
    return is_asked and is_supported() and can_capture(learner)


def can_capture(learner: Learner) -> bool:
    return all(map(is_capturable, step_components(learner.specs[0])))
