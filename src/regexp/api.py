"""The commands, as functions. Each takes the overrides that the command line takes."""

import logging
from dataclasses import dataclass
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
from regexp.prediction import TrainedModel
from regexp.report.output import Output, claims_table
from regexp.store.store import Store
from regexp.tuning.comparison import Comparison

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Experiment:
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


def train(*overrides: str, config_dir: Path | str | None = None) -> Experiment:
    plan = make_plan(_request("train", overrides, config_dir))
    if warning := long_wait(plan):
        log.warning(warning)
    return _experiment(execute(plan, Observer()), plan.notes)


def compare(*overrides: str, config_dir: Path | str | None = None) -> Experiment:
    comparison = Comparison(_request("compare", overrides, config_dir))
    if warning := long_wait(comparison.first_round, "The first round of trials"):
        log.warning(warning)
    return _experiment(comparison.run(Observer()), comparison.notes)


def load_results(name: str | None = None, runs_dir: Path | str = "runs") -> pd.DataFrame:
    """Returns one experiment's runs, or those of all experiments with a column `name`."""
    store = Store(runs_dir)
    if name is not None:
        return Results.load(store, store.manifest(name)).table()
    manifests = store.manifests(replaced=True)
    tables = [Results.load(store, each).table().assign(name=each.name) for each in manifests]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def load_model(
    *runs: str,
    runs_dir: Path | str = "runs",
    config_dir: Path | str | None = None,
    device: str = "cpu",
) -> TrainedModel:
    """Loads a run's trained model by its id. Several ids give an ensemble that averages them."""
    if not runs or not all(isinstance(run, str) for run in runs):
        raise UsageError("Give ids from the results' column `id`, as in load_model(*ids).")
    return TrainedModel(Store(runs_dir), runs, Path(config_dir) if config_dir else None, device)


def _request(root: str, overrides: tuple[str, ...], config_dir: Path | str | None) -> Request:
    request, *others = read_requests(Composer(config_dir, root), overrides)
    if others or request.dry_run:
        raise UsageError("From Python, give one experiment and one budget a call, and no dry_run.")
    return request


def _experiment(output: Output, notes: list[str]) -> Experiment:
    results, ranking = output.results, output.outline.ranking
    raise_failures([results])
    return Experiment(
        folder=output.folder,
        results=results.table(),
        curves=results.curves(),
        claims=claims_table(output.findings),
        figures=output.figures,
        ranking=ranking.table(results) if ranking else None,
        winner=ranking.winner(results) if ranking else None,
        conclusion=ranking.conclusion(results) if ranking else "",
        notes=notes,
    )
