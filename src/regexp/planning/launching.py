"""Hand a plan's stacks to one of Hydra's launchers, as one job each."""

import logging
import os
from dataclasses import dataclass

import torch
from hydra._internal.callbacks import Callbacks
from hydra.core.plugins import Plugins
from hydra.core.utils import JobStatus
from hydra.types import HydraContext
from omegaconf import DictConfig

from regexp.errors import StoppedError, UsageError
from regexp.planning.overrides import quoted
from regexp.planning.plan import Plan
from regexp.planning.request import Request
from regexp.planning.worker import Worker
from regexp.store.store import Store
from regexp.training.jobs import DataCache, Stack

EXTRAS = {"joblib": "joblib", "submitit_local": "slurm", "submitit_slurm": "slurm"}
MOST_REQUEUES = 50
LEAVE_THE_PROCESS_ALONE = (
    "hydra/hydra_logging=none",
    "hydra/job_logging=none",
    "hydra.job.chdir=false",
)

log = logging.getLogger(__name__)


def launcher_config(request: Request) -> DictConfig | None:
    """None if the stacks are to train in this process."""
    for line in request.launcher:
        key, _, option = line.partition("=")
        if key == "hydra/launcher" and option not in request.composer.options(key):
            if option in EXTRAS:
                raise UsageError(f"{line} needs an extra: install regexp with [{EXTRAS[option]}].")
            request.composer.require(key, option)
    if not request.launcher and request.config["choices"]["hydra/launcher"] == "basic":
        return None
    folder = Store(request.config["runs_dir"]).new_launcher_folder().resolve()
    ours = [f"hydra.sweep.dir={quoted(str(folder))}", *LEAVE_THE_PROCESS_ALONE]
    if "hydra/launcher=submitit_slurm" in request.launcher:
        ours.append(f"hydra.launcher.max_num_timeout={MOST_REQUEUES}")  # its default is none
    config = request.composer.load([*request.overlays, *ours, *request.launcher])
    return None if config.hydra.runtime.choices["hydra/launcher"] == "basic" else config


@dataclass(frozen=True)
class _Job:
    """Travels to the worker with everything it needs, so editing a YAML changes no queued run."""

    worker: Worker
    stacks: list[Stack]

    def __call__(self, config: DictConfig) -> None:
        with Store(self.worker.runs_dir).free_slot(torch.cuda.device_count()) as gpu:
            if gpu:
                torch.cuda.set_device(gpu)
            try:
                self.worker.train(self.stacks[config.stack], DataCache())
            except StoppedError:
                if "SLURM_JOB_ID" not in os.environ:
                    raise
                # Slurm may requeue the task. A result would tell the waiting command it is over.
                raise SystemExit(1) from None


def launch(plan: Plan, config: DictConfig) -> list[str]:
    """Returns the errors of the jobs that died."""
    composer, errors = plan.request.composer, []
    log.info("The jobs' logs go to %s.", config.hydra.sweep.dir)
    job = _Job(Worker.of(plan, threads_for_each_job(config, len(plan.stacks))), plan.stacks)
    launcher = Plugins.instance().instantiate_launcher(
        hydra_context=HydraContext(composer.loader, Callbacks(config)),
        task_function=job,
        config=config,
    )
    for wave in sorted({stack.wave for stack in plan.stacks}):
        indices = [index for index, stack in enumerate(plan.stacks) if stack.wave == wave]
        try:
            returns = launcher.launch([[f"+stack={index}"] for index in indices], indices[0])
        except Exception as error:  # each launcher has its own errors for a job that was killed
            errors.append(f"{type(error).__name__}: {error}")
            continue
        errors += [str(each._return_value) for each in returns if each.status == JobStatus.FAILED]
    return errors


def threads_for_each_job(config: DictConfig, stacks: int) -> int | None:
    """Jobs that share this machine divide its cores. A cluster gives each job its own."""
    launcher, cores = config.hydra.runtime.choices["hydra/launcher"], torch.get_num_threads()
    if launcher == "submitit_slurm":
        return None
    asked = config.hydra.launcher.get("n_jobs") or stacks
    at_once = asked if asked > 0 else (os.cpu_count() or 1) + 1 + asked
    return max(1, cores // max(1, min(at_once, stacks)))
