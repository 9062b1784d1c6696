"""`regexp compare`."""

import argparse
import shlex
from typing import TYPE_CHECKING

from regexp.cli.hydra_flags import parse_flags, show_config
from regexp.config.composer import Composer

if TYPE_CHECKING:
    from regexp.config.request import Request
    from regexp.report.output import Output
    from regexp.tuning.comparison import Comparison

KEYS = """\
keys (`--cfg job` prints them all):
  dataset=table dataset.path=FILE dataset.target=COLUMN   CSV, TSV, Excel or Parquet
  dataset=image_folder dataset.path=FOLDER model=pretrained  a folder for each class
  dataset=npz dataset.path=FILE                           arrays x and y
  dataset.test_path=FILE  dataset.task=classification|regression  'dataset.drop=[a,b]'
  dataset.group=COLUMN|none  dataset.time=COLUMN|none  trainer.class_weight=balanced
  'methods=[l1,dropout,dropout+max_norm]'  search.seeds=5
  search.metric=loss|error|auc|balanced_accuracy|recall|rmse|mae|r2
  budget=smoke|quick|gpu|paper  dry_run=true  runs_dir=runs  name=NAME\
"""


def main(parser: argparse.ArgumentParser, words: list[str]) -> None:
    flags = parse_flags(parser, words, KEYS)
    composer = Composer(flags.config_dir, "compare")
    if show_config(composer, flags):
        return
    from regexp.config.request import read_requests
    from regexp.tuning.comparison import Comparison

    for request in read_requests(composer, flags.overrides):
        carry_out(Comparison(request))


def carry_out(comparison: "Comparison") -> None:
    from regexp.cli.progress import ProgressDisplay
    from regexp.execution.experiment import raise_failures

    _print_plan(comparison)
    if not (request := comparison.prepared.request).dry_run:
        output = comparison.run(ProgressDisplay(lists_stacks=False))
        _print_ranking(output, request)
        raise_failures([output.results])


def _print_plan(comparison: "Comparison") -> None:
    from regexp.cli.announcements import print_device

    prepared, search = comparison.prepared, comparison.prepared.search
    print(f"Name: {prepared.name}", *prepared.design.description(prepared.dataset), sep="\n")
    for note in prepared.notes:
        print(f"Note: {note}")
    trials = search.effort.grid_size + search.rounds * search.round_size
    names = ", ".join(method.name for method in prepared.methods)
    print(f"Methods: {names}. Each gets up to {trials} trials in a search.")
    print_device(prepared.template, comparison.long_wait())
    if prepared.request.dry_run:
        print("Nothing was trained: dry_run=true.")


def _print_ranking(output: "Output", request: "Request") -> None:
    from regexp.analysis.ranking import RANKING_NOTE
    from regexp.cli.display import print_table
    from regexp.cli.summaries import print_files

    ranking, results = output.outline.ranking, output.results
    assert ranking
    table = ranking.readable(results)
    print()
    print_table(list(table.columns), table.to_numpy().tolist())
    print(f"{RANKING_NOTE}\n\n{ranking.conclusion(results)}\n")
    name, runs_dir = results.manifest.name, request.config["runs_dir"]
    place = f" {shlex.quote(f'runs_dir={runs_dir}')}" * (runs_dir != "runs")
    if folder := request.composer.config_dir:
        place += f" --config-dir {shlex.quote(str(folder))}"
    print("The recommended setting is trained. To use it, or to train it with other keys:")
    print(
        f"  regexp predict {shlex.quote(f'model={name}')} input=NEW output=predictions.csv{place}"
    )
    print(f"  regexp train {shlex.quote(f'from={name}')}{place}\n")
    print(f"Ranking: {output.paths['ranking.csv']}")
    print_files(output)
