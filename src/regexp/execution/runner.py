"""Train stacks into the store: skip what is done, resume what is not, and lose nothing."""

import logging
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

import torch
from filelock import Timeout

from regexp.backends.cuda_graph import CaptureError, release_graphs
from regexp.backends.devices import device_for
from regexp.backends.runtime import tuned_for_training
from regexp.errors import RegexpError, StoppedError
from regexp.execution.gpu_sharing import Turns, take_turns
from regexp.execution.observer import Observer
from regexp.execution.resume import train
from regexp.execution.saving import save_failure
from regexp.planning.data_cache import DataCache, DataChangedError
from regexp.planning.runs import Run, Stack
from regexp.store.checkpoints import Checkpoint
from regexp.store.store import Store

Defer = Callable[[Stack], None]

log = logging.getLogger(__name__)


@dataclass
class Runner:
    store: Store
    data: DataCache = field(default_factory=DataCache)
    observer: Observer = field(default_factory=Observer)

    def run(self, stacks: Sequence[Stack]) -> None:
        """Trains the stacks. Those that another process holds or that fill the GPU come last."""
        with tuned_for_training():
            for wave in sorted({stack.wave for stack in stacks}):
                later: list[Stack] = []
                self._side_by_side([stack for stack in stacks if stack.wave == wave], later.append)
                self._side_by_side([replace(stack, at_once=1) for stack in later], None)

    def _side_by_side(self, stacks: Sequence[Stack], defer: Defer | None) -> None:
        for device, group in groupby(stacks, lambda stack: device_for(stack.runs[0].spec)):
            together = list(group)
            at_once = min(len(together), *(stack.at_once for stack in together))
            works = (self._locked(replace(stack, at_once=at_once), defer) for stack in together)
            try:
                take_turns(works, device, at_once)
            finally:
                release_graphs()

    def _locked(self, stack: Stack, defer: Defer | None) -> Turns:
        try:
            with self.store.lock(stack.key).acquire(blocking=False):
                yield from self._unfinished(stack)
        except (Timeout, torch.OutOfMemoryError):
            if defer:
                return defer(stack)
            log.info("Waiting for another process that is training %s.", stack.label)
            with self.store.lock(stack.key):
                yield from self._unfinished(stack)
        return self.observer.finished(stack)

    def _unfinished(self, stack: Stack) -> Turns:
        pending = {run.id for run in stack.runs if not self.store.is_finished(run.id)}
        for checkpoint in self.store.checkpoints.holding(pending):
            if pending & set(checkpoint.runs):
                # Finished members come along, so that the stack rounds as it did before.
                runs = [run for run in stack.runs if run.id in checkpoint.runs]
                yield from self._isolate_failures(stack, runs, checkpoint)
                pending -= set(checkpoint.runs)
        yield from self._isolate_failures(stack, [r for r in stack.runs if r.id in pending], None)
        self.store.checkpoints.discard(self.store.is_finished)

    def _isolate_failures(
        self, stack: Stack, runs: Sequence[Run], checkpoint: Checkpoint | None
    ) -> Turns:
        """Trains `runs`, and tries again in halves if memory or one member's settings fail."""
        if all(self.store.is_finished(run.id) for run in runs):
            return None
        try:
            data = [self.data(run.spec) for run in runs]
            return (
                yield from train(self.store, stack, runs, data, checkpoint, self.observer.progress)
            )
        except (StoppedError, CaptureError, DataChangedError, OSError):
            raise
        except RegexpError as error:
            failure = str(error)
        except Exception as error:  # A component may be the user's, and may raise anything.
            if isinstance(error, torch.OutOfMemoryError) and stack.at_once > 1:
                raise
            failure = traceback.format_exc()
        release_graphs()
        if len(runs) == 1:
            return save_failure(self.store, runs[0], self.data(runs[0].spec), failure)
        for half in (runs[: len(runs) // 2], runs[len(runs) // 2 :]):
            ids = {run.id for run in half}
            saved = (each for each in self.store.checkpoints.holding(ids) if ids <= set(each.runs))
            yield from self._isolate_failures(stack, half, next(saved, None))
        return None
