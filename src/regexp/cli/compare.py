"""`regexp compare`."""

import argparse
from typing import TYPE_CHECKING

from regexp.cli.hydra_flags import parse_flags, show_config
from regexp.config.composer import Composer

if TYPE_CHECKING:
    from regexp.report.output import Output
    from regexp.tuning.comparison import Comparison

KEYS = """\
keys (`--cfg job` prints them all):
  dataset=table dataset.path=FILE dataset.target=COLUMN   CSV, TSV, Excel or Parquet
  dataset=image_folder dataset.path=FOLDER model=convnet  a folder for each class
  dataset=npz dataset.path=FILE                           arrays x and y
  dataset.test_path=FILE  dataset.task=classification|regression  'dataset.drop=[a,b]'
  'methods=[l1,dropout,dropout+max_norm]'  search.metric=val_loss|val_error  search.seeds=10
  budget=smoke|quick|gpu|paper  dry_run=true  runs_dir=runs  name=NAME\
"""


def main(parser: argparse.ArgumentParser, words: list[str]) -> None:
    flags = parse_flags(parser, words, KEYS)
    composer = Composer(flags.config_dir, "compare")
    if show_config(composer, flags):
        return
    from regexp.cli.progress import ProgressDisplay
    from regexp.config.request import read_requests
    from regexp.execution.experiment import raise_failures
    from regexp.tuning.comparison import Comparison

    for request in read_requests(composer, flags.overrides):
        comparison = Comparison(request)
        _print_plan(comparison)
        if not request.dry_run:
            output = comparison.run(ProgressDisplay(lists_stacks=False))
            _print_ranking(output)
            raise_failures([output.results])


def _print_plan(comparison: "Comparison") -> None:
    from regexp.cli.announcements import print_device
    from regexp.tuning.setup import FOLDS

    data, search, folds = comparison.data, comparison.search, comparison.folds
    task = f"{len(data.classes)} classes" if data.classes else "a regression"
    shape = " x ".join(map(str, data.train.x.shape[1:]))
    print(
        f"{comparison.name}: {len(data.train) + len(data.val):,} examples to train and validate on "
        f"and {len(data.test):,} to test; {shape} inputs, {task}."
    )
    for note in comparison.notes:
        print(f"Note: {note}")
    trials = search.effort.grid_size + search.rounds * search.round_size
    print(
        f"Methods: {', '.join(method.name for method in comparison.methods)}. Each gets {trials} "
        f"trials, on {f'{folds} of {FOLDS} folds' if folds else 'the validation split'}.",
        flush=True,
    )
    print_device(comparison.first_round, "The first round of trials")
    if comparison.plain.request.dry_run:
        print("Nothing was trained: dry_run=true.")


def _print_ranking(output: "Output") -> None:
    from regexp.analysis.ranking import BASELINE, RANKING_NOTE
    from regexp.cli.display import print_table
    from regexp.cli.summaries import print_files

    ranking, results = output.outline.ranking, output.results
    assert ranking
    table, best = ranking.readable(results), ranking.table(results).iloc[0]
    print()
    print_table(list(table.columns), table.to_numpy().tolist())
    print(f"{RANKING_NOTE}\n\n{ranking.conclusion(results)}")
    name = "the baseline" if best["method"] == BASELINE else best["method"]
    print(f"To train {name} as it was tuned:\n  {best['command']}\n")
    print(f"Ranking: {output.paths['ranking.csv']}")
    print_files(output)
