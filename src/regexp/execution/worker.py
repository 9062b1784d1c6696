"""What another process needs to train one of a plan's stacks."""

from dataclasses import dataclass
from pathlib import Path

import torch

from regexp.config.user_code import importing_from
from regexp.errors import RegexpError
from regexp.execution.runner import Runner
from regexp.planning.data_cache import DataCache
from regexp.planning.files_read import have_changed
from regexp.planning.identity import run_id
from regexp.planning.plan import Plan
from regexp.planning.runs import Stack
from regexp.store.store import Store


@dataclass(frozen=True)
class Worker:
    runs_dir: Path
    config_dir: Path | None
    threads: int | None

    @classmethod
    def of(cls, plan: Plan, threads: int | None) -> "Worker":
        folder = plan.request.composer.config_dir
        return cls(plan.store.root.resolve(), folder and folder.resolve(), threads)

    def train(self, stack: Stack, data: DataCache) -> None:
        if self.threads:
            torch.set_num_threads(self.threads)
        with importing_from(self.config_dir):
            ids = [run_id(r.spec, data.summary(r.spec).fingerprint, r.files) for r in stack.runs]
            if ids != [run.id for run in stack.runs] or have_changed(stack.runs[0].files):
                raise RegexpError("The code or the data has changed since the job was queued.")
            Runner(Store(self.runs_dir), data).run([stack])
