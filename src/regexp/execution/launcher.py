"""Hands a plan's stacks to one of Hydra's launchers, as one job each."""

import logging
import os
from dataclasses import dataclass

import torch

from regexp.config.launchers import Launcher
from regexp.errors import RegexpError, StoppedError
from regexp.execution.executor import Executor
from regexp.execution.observer import Observer
from regexp.execution.worker import Worker
from regexp.planning.data_cache import DataCache
from regexp.planning.plan import Plan
from regexp.planning.runs import Stack
from regexp.store.store import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Launched(Executor):
    launcher: Launcher

    def train(self, plan: Plan, observer: Observer) -> None:
        log.info("The jobs' logs go to %s.", self.launcher.log_folder)
        job, errors = _Job(Worker.of(plan, self.threads(len(plan.stacks))), plan.stacks), []
        for wave in sorted({stack.wave for stack in plan.stacks}):
            numbers = [number for number, stack in enumerate(plan.stacks) if stack.wave == wave]
            errors += self.launcher.launch(job, numbers)
        if errors and any(plan.store.record(run.id) is None for run in plan.runs):
            causes = "\n".join(dict.fromkeys(errors))
            raise RegexpError(f"Some jobs did not end. Repeat the command to go on.\n{causes}")

    def threads(self, jobs: int) -> int | None:
        """Divides this machine's cores among the jobs. A cluster gives each job its own."""
        if self.launcher.is_cluster:
            return None
        return max(1, torch.get_num_threads() // self.launcher.jobs_at_once(jobs))


@dataclass(frozen=True)
class _Job:
    """Travels to the worker with everything it needs, so editing a YAML changes no queued run."""

    worker: Worker
    stacks: list[Stack]

    def __call__(self, number: int) -> None:
        gpus = torch.cuda.device_count()
        with Store(self.worker.runs_dir).free_slot(gpus) as gpu:
            if gpus > 1:  # Also for GPU 0, since joblib may reuse a worker that last had another.
                torch.cuda.set_device(gpu)
            try:
                self.worker.train(self.stacks[number], DataCache())
            except StoppedError:
                if "SLURM_JOB_ID" not in os.environ:
                    raise
                # Slurm may requeue the task. A result would tell the waiting command it is over.
                raise SystemExit(1) from None
