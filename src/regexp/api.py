"""The commands, as functions. Each takes the overrides that the command line takes."""

import logging
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from regexp.analysis.results import Results
from regexp.config.composer import Composer
from regexp.config.request import Request, read_requests
from regexp.errors import UsageError
from regexp.execution.experiment import execute, raise_failures
from regexp.execution.observer import Observer
from regexp.planning.duration import long_wait
from regexp.planning.plan import make_plan
from regexp.prediction.model import TrainedModel
from regexp.prediction.saved import saved_runs
from regexp.quoting import quoted
from regexp.report.notebook import as_html
from regexp.report.output import Output, claims_table
from regexp.store.frames import save_frame
from regexp.store.store import Store
from regexp.tuning.comparison import Comparison
from regexp.tuning.experiments import ComparisonExperiment

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Experiment:
    name: str
    """`load_model` and `load_results` take it."""
    folder: Path
    results: pd.DataFrame
    """The table of results.csv, with a row for each run."""
    curves: pd.DataFrame
    claims: pd.DataFrame
    figures: list[Path]
    ranking: pd.DataFrame | None
    """The table of ranking.csv, which only `compare` makes."""
    winner: str | None
    """The method that beat the baseline in `compare`, if one did."""
    conclusion: str
    notes: list[str]
    """What was made of the data, and which columns or default methods were left out."""
    _html: str = field(repr=False)

    def _repr_html_(self) -> str:
        """Jupyter shows this in place of the fields."""
        return self._html


def train(
    *overrides: str,
    data: pd.DataFrame | None = None,
    target: str | None = None,
    config_dir: Path | str | None = None,
) -> Experiment:
    """Trains an experiment or a sweep. `data` is a table to train on, and `target` its column."""
    request = _request("train", overrides, data, target, config_dir)
    if request.sweep.comparison:
        return _compared(ComparisonExperiment(request))
    plan = make_plan(request)
    if warning := long_wait(plan):
        log.warning(warning)
    return _experiment(execute(plan, Observer()), plan.notes)


def compare(
    *overrides: str,
    data: pd.DataFrame | None = None,
    target: str | None = None,
    config_dir: Path | str | None = None,
) -> Experiment:
    """Finds which regularizer helps, and trains the recommended setting on all rows."""
    return _compared(Comparison(_request("compare", overrides, data, target, config_dir)))


def _compared(comparison: Comparison) -> Experiment:
    if warning := comparison.long_wait():
        log.warning(warning)
    return _experiment(comparison.run(Observer()), comparison.prepared.notes)


def load_results(name: str | None = None, runs_dir: Path | str = "runs") -> pd.DataFrame:
    """Returns one experiment's runs, or those of all experiments with a column `name`."""
    store = Store(runs_dir)
    if name is not None:
        return Results.load(store, store.manifest(name)).table()
    manifests = store.manifests(replaced=True)
    tables = [Results.load(store, each).table().assign(name=each.name) for each in manifests]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def load_model(
    *names: str | Path,
    runs_dir: Path | str = "runs",
    config_dir: Path | str | None = None,
    device: str = "cpu",
) -> TrainedModel:
    """Loads a model by its comparison's or experiment's name, its run's id, or its file.

    Several give an ensemble that averages them.
    """
    if not names or not all(isinstance(name, str | Path) for name in names):
        raise UsageError("Give a name, a model file, or ids as in load_model(*results['id']).")
    store, folder = Store(runs_dir), Path(config_dir) if config_dir else None
    runs = [run for name in names for run in saved_runs(str(name), store, folder)]
    return TrainedModel(runs, folder, device)


def _request(
    root: str,
    overrides: tuple[str, ...],
    data: pd.DataFrame | None,
    target: str | None,
    config_dir: Path | str | None,
) -> Request:
    composer = Composer(config_dir, root)
    if not isinstance(target, str | int | None):
        raise UsageError("target= takes the name of a column of data=, and not its values.")
    words = [] if target is None else [f"dataset.target={quoted(str(target))}"]
    request, *others = read_requests(composer, [*words, *overrides])
    if others or request.dry_run:
        raise UsageError("From Python, give one experiment and one budget a call, and no dry_run.")
    if data is None:
        return request
    targets = [str(o.values[0]) for o in request.overrides if o.key == "dataset.target"]
    path = save_frame(data, request.config["runs_dir"], targets)
    words = ["dataset=table", f"dataset.path={quoted(str(path))}", *words]
    return read_requests(composer, [*words, *overrides])[0]


def _experiment(output: Output, notes: list[str]) -> Experiment:
    results, ranking = output.results, output.outline.ranking
    raise_failures([results])
    return Experiment(
        name=results.manifest.name,
        folder=output.folder,
        results=results.table(),
        curves=results.curves(),
        claims=claims_table(output.findings),
        figures=output.figures,
        ranking=ranking.table(results) if ranking else None,
        winner=ranking.winner(results) if ranking else None,
        conclusion=ranking.conclusion(results) if ranking else "",
        notes=notes,
        _html=as_html(output),
    )
