"""An experiment that is a comparison: its `sweep.comparison` lists the overrides for `compare`."""

from dataclasses import replace

from regexp.config.composer import Composer
from regexp.config.request import Request, read_requests
from regexp.quoting import quoted
from regexp.store.records import Manifest
from regexp.tuning.comparison import Comparison


class ComparisonExperiment(Comparison):
    def __init__(self, experiment: Request) -> None:
        self._experiment, sweep = experiment, experiment.sweep
        is_changed = bool(experiment.overrides)
        words = [
            *(overlay for overlay in experiment.overlays if not overlay.startswith("+exp=")),
            *sweep.comparison,
            *(line for name in experiment.budgets for line in sweep.budgets.get(name) or []),
            *([] if is_changed else [f"name={experiment.experiment}-{experiment.budget}"]),
            *experiment.words,
            *experiment.launcher,
            f"runs_dir={quoted(experiment.config['runs_dir'])}",
        ]
        request = read_requests(Composer(experiment.composer.config_dir, "compare"), words)[0]
        config = request.config | {"reference_dir": experiment.config["reference_dir"]}
        super().__init__(replace(request, config=config))

    def _described(self, manifest: Manifest) -> Manifest:
        experiment = self._experiment
        return replace(
            manifest,
            experiment=experiment.experiment,
            is_trial=bool(experiment.overrides),
            command=experiment.command("train", experiment.words),
            report=experiment.config["report"],
        )
