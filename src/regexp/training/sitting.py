"""Take one stack from its start, or its checkpoint, to stored runs."""

import logging
import time
from collections.abc import Callable, Sequence

import torch

from regexp.datasets.base import Data
from regexp.errors import StoppedError
from regexp.store.checkpoints import Checkpoint
from regexp.store.store import Store
from regexp.training.interruption import STOPPED, stop_requests
from regexp.training.jobs import Run
from regexp.training.lanes import TURN_SECONDS, Turns
from regexp.training.learner import Learner
from regexp.training.loop import Training
from regexp.training.records import save_outcome
from regexp.training.warm_start import start_from_earlier_runs

log = logging.getLogger(__name__)


class _Clock:
    """Counts a stack's own turns, and its share of the time when none could take one."""

    last_turn_ended = 0.0

    def __init__(self) -> None:
        self.seconds, self.turn_began = 0.0, time.monotonic()
        _Clock.last_turn_ended = self.turn_began

    def read(self) -> float:
        now = time.monotonic()
        self.seconds, _Clock.last_turn_ended = self.seconds + now - _Clock.last_turn_ended, now
        return self.seconds

    def pause(self) -> Turns:
        self.read()
        yield
        self.turn_began = time.monotonic()


def train(
    store: Store,
    label: str,
    runs: Sequence[Run],
    data: Sequence[Data],
    checkpoint: Checkpoint | None,
    on_progress: Callable[[float], None],
) -> Turns:
    clock, ids = _Clock(), [run.id for run in runs]
    learner = Learner([run.spec for run in runs], data)
    start_from_earlier_runs(learner, store.weights)
    training = Training(learner)
    if checkpoint and (saved := checkpoint.tensors(ids)):
        for name, tensor in training.state().items():
            tensor.copy_(torch.from_numpy(saved[name]))
        training.step, clock.seconds = checkpoint.step, checkpoint.seconds * len(runs)
        log.info("Resuming %s at step %d of %d.", label, training.step, learner.steps)

    def save() -> float:
        state = {name: tensor.cpu().numpy() for name, tensor in training.state().items()}
        store.checkpoints.save(ids, training.step, clock.read() / len(runs), state)
        return time.monotonic()

    with stop_requests() as stop:
        saved_at = time.monotonic()
        try:
            for step in training.steps():
                on_progress(step / learner.steps)
                if stop.is_set():
                    save()
                    raise StoppedError(STOPPED)
                if training.has_evaluated or time.monotonic() - clock.turn_began > TURN_SECONDS:
                    yield from clock.pause()
                    if time.monotonic() - saved_at >= learner.trainer.checkpoint_seconds:
                        saved_at = save()
        except GeneratorExit:  # a stack beside this one has stopped the command
            save()
            raise
        save()  # so that a stop while measuring or storing costs no training
    outcome = training.finish()
    yield from clock.pause()
    save_outcome(store, runs, learner, outcome, clock.read())
