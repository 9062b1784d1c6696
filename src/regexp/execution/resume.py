"""Take one stack from its start, or its checkpoint, to stored runs."""

import logging
import time
from collections.abc import Callable, Sequence

import torch

from regexp.backends.choice import backend_for
from regexp.backends.devices import device_for
from regexp.datasets.data import Data
from regexp.errors import StoppedError
from regexp.execution.gpu_sharing import TURN_SECONDS, Turns
from regexp.execution.outcome import outcome_of
from regexp.execution.saving import save_outcome
from regexp.execution.signals import STOPPED, stop_requests
from regexp.planning.runs import Run, Stack
from regexp.store.checkpoints import Checkpoint
from regexp.store.store import Store
from regexp.training.learner import Learner
from regexp.training.loop import Training
from regexp.training.warm_start import start_from_earlier_runs

log = logging.getLogger(__name__)


def train(
    store: Store,
    stack: Stack,
    runs: Sequence[Run],
    data: Sequence[Data],
    checkpoint: Checkpoint | None,
    on_progress: Callable[[Stack, float], None],
) -> Turns:
    """Trains `runs`, which are some or all of the stack's, and stores them."""
    started, earlier, ids = time.monotonic(), 0.0, [run.id for run in runs]
    learner = Learner([run.spec for run in runs], data, device_for(runs[0].spec))
    start_from_earlier_runs(learner, store.weights)
    training = Training(learner, backend_for(learner))
    if checkpoint and (saved := checkpoint.tensors(ids)):
        training.load_state_dict({name: torch.from_numpy(array) for name, array in saved.items()})
        training.step, earlier = checkpoint.step, checkpoint.seconds
        log.info("Resuming %s at step %d of %d.", stack.label, training.step, learner.steps)

    def seconds_a_run() -> float:
        return earlier + (time.monotonic() - started) / len(runs) / stack.at_once

    def save() -> float:
        state = {name: tensor.cpu().numpy() for name, tensor in training.state_dict().items()}
        store.checkpoints.save(ids, training.step, seconds_a_run(), state)
        return time.monotonic()

    with stop_requests() as stop:
        saved_at = turn_began = time.monotonic()
        try:
            for step in training.steps():
                on_progress(stack, step / learner.steps)
                if stop.is_set():
                    save()
                    raise StoppedError(STOPPED)
                if training.has_evaluated or time.monotonic() - turn_began > TURN_SECONDS:
                    yield
                    turn_began = time.monotonic()
                    if turn_began - saved_at >= learner.trainer.checkpoint_seconds:
                        saved_at = save()
        except GeneratorExit:  # A stack beside this one has stopped the command.
            save()
            raise
        save()  # A stop while measuring or storing then costs no training.
    outcome = outcome_of(training)
    yield
    save_outcome(store, runs, learner, outcome, seconds_a_run())
