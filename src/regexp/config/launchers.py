"""Hydra's launcher plugins, such as joblib and submitit."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from hydra._internal.callbacks import Callbacks
from hydra.core.plugins import Plugins
from hydra.core.utils import JobStatus
from hydra.types import HydraContext
from omegaconf import DictConfig

from regexp.config.request import Request
from regexp.errors import UsageError
from regexp.quoting import quoted
from regexp.store.store import Store

EXTRAS = {"joblib": "joblib", "submitit_local": "slurm", "submitit_slurm": "slurm"}
MAX_REQUEUES = 50
LEAVE_THE_PROCESS_ALONE = (
    "hydra/hydra_logging=none",
    "hydra/job_logging=none",
    "hydra.job.chdir=false",
)


@dataclass(frozen=True)
class Launcher:
    request: Request
    config: DictConfig

    @property
    def is_cluster(self) -> bool:
        return bool(self.config.hydra.runtime.choices["hydra/launcher"] == "submitit_slurm")

    @property
    def asks_for_gpus(self) -> bool:
        settings = self.config.hydra.launcher
        keys = ("gpus_per_node", "gpus_per_task", "gres")
        return self.is_cluster and any(settings.get(key) for key in keys)

    @property
    def log_folder(self) -> Path:
        return Path(self.config.hydra.sweep.dir)

    def jobs_at_once(self, jobs: int) -> int:
        """Returns how many of the jobs will share this machine."""
        asked = int(self.config.hydra.launcher.get("n_jobs") or jobs)
        return max(1, min(jobs, asked if asked > 0 else (os.cpu_count() or 1) + 1 + asked))

    def launch(self, job: Callable[[int], None], numbers: Sequence[int]) -> list[str]:
        """Runs `job` for each number, waits, and returns the errors of the jobs that died."""
        plugin = Plugins.instance().instantiate_launcher(
            hydra_context=HydraContext(self.request.composer.loader, Callbacks(self.config)),
            task_function=_Task(job),
            config=self.config,
        )
        try:
            returns = plugin.launch([[f"+job={number}"] for number in numbers], numbers[0])
        except Exception as error:  # Each launcher has its own errors for a job that was killed.
            return [f"{type(error).__name__}: {error}"]
        return [str(each._return_value) for each in returns if each.status == JobStatus.FAILED]


@dataclass(frozen=True)
class _Task:
    job: Callable[[int], None]

    def __call__(self, config: DictConfig) -> None:
        self.job(config.job)


def launcher_of(request: Request) -> Launcher | None:
    """Returns None if the command names no launcher but Hydra's basic one."""
    for line in request.launcher:
        key, _, option = line.partition("=")
        if key == "hydra/launcher" and option not in request.composer.options(key):
            if option in EXTRAS:
                raise UsageError(f"{line} needs an extra: pip install '.[{EXTRAS[option]}]'")
            request.composer.require(key, option)
    if not request.launcher and request.config["choices"]["hydra/launcher"] == "basic":
        return None
    folder = Store(request.config["runs_dir"]).new_launcher_folder().resolve()
    ours = [f"hydra.sweep.dir={quoted(str(folder))}", *LEAVE_THE_PROCESS_ALONE]
    if "hydra/launcher=submitit_slurm" in request.launcher:
        ours.append(f"hydra.launcher.max_num_timeout={MAX_REQUEUES}")  # Its default is 0.
    config = request.composer.load([*request.overlays, *ours, *request.launcher])
    is_basic = config.hydra.runtime.choices["hydra/launcher"] == "basic"
    return None if is_basic else Launcher(request, config)
