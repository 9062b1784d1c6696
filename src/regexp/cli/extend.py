"""`regexp extend`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from regexp.cli.keys import read_keys
from regexp.errors import StoppedError, UsageError
from regexp.quoting import quoted

if TYPE_CHECKING:
    from regexp.execution.full_size import Cell

KEYS = """\
keys:
  minutes=0            how long to train; with 0, it only says what remains
  budget=gpu|smoke     smoke rehearses on a CPU, and writes to <runs_dir>/rehearsal
  reference_dir=DIR    by default, the shipped reference results
  cells=FILE           by default, conf/full_size.yaml
  runs_dir=runs\
"""
REHEARSAL = ("dataset={stand_in:true,train_size:4,val_size:0}", "trainer.epochs=1")
"""A rehearsal keeps the full-size recipes, and gives them a few generated images."""


def main(parser: argparse.ArgumentParser, words: list[str]) -> None:
    parser.epilog = KEYS
    parser.add_argument("keys", nargs="*", metavar="key=value")
    parser.add_argument("-cd", "--config-dir", help="a folder with experiments of your own")
    flags = parser.parse_intermixed_args(words)
    defaults = {
        "minutes": "0",
        "budget": "gpu",
        "reference_dir": "",
        "cells": "",
        "runs_dir": "runs",
    }
    keys = defaults | read_keys(flags.keys, defaults)

    from regexp.checking import checked
    from regexp.config.composer import Composer, built_in_conf
    from regexp.execution.full_size import cells_in
    from regexp.stack.fields import NonNegative
    from regexp.store.reference import shipped_folder

    minutes = checked(NonNegative, keys["minutes"], "minutes")
    runs_dir, root = Path(keys["runs_dir"]), Path(keys["reference_dir"] or shipped_folder())
    overrides = ["budget=gpu"]
    if checked(Literal["gpu", "smoke"], keys["budget"], "budget") == "smoke":
        runs_dir /= "rehearsal"
        root, overrides = runs_dir / "reference", [*overrides, *REHEARSAL]
    overrides.append(f"runs_dir={quoted(str(runs_dir))}")
    if not (file := Path(keys["cells"] or built_in_conf() / "full_size.yaml")).is_file():
        raise UsageError(f"There is no file {file}. Check the path after cells=.")
    cells = list(cells_in(file, Composer(flags.config_dir), overrides, root))
    try:
        if minutes:
            _train(cells, minutes)
    finally:
        _print_remaining(cells)


def _train(cells: "list[Cell]", minutes: float) -> None:
    from regexp.cli.announcements import print_plan
    from regexp.cli.progress import ProgressDisplay
    from regexp.execution.full_size import Deadline
    from regexp.planning.plan import make_plan

    deadline, todo = Deadline(ProgressDisplay(), minutes), [c for c in cells if not c.is_done()]
    while todo and (left := deadline.minutes_left) > 0:
        # If no cell fits, the time goes to the first one, and the next command goes on with it.
        cell = next((each for each in todo if each.minutes() <= left), todo[0])
        todo.remove(cell)
        print(f"\n{cell.name}")
        print_plan(plan := make_plan(cell.request))
        try:
            cell.train(plan, deadline)
        except StoppedError:
            if deadline.minutes_left > 0:
                raise
            return print("The time is up, and the place is saved. Repeat the command to go on.")
        print(f"Added to {cell.folder}")
    return None


def _print_remaining(cells: "list[Cell]") -> None:
    from regexp.cli.display import print_table

    hours = {cell.name: cell.minutes() / 60 for cell in cells if not cell.is_done()}
    print()
    if hours:
        print_table(["cell", "GPU hours"], [[name, f"{each:.2f}"] for name, each in hours.items()])
    cost = f" The rest take about {sum(hours.values()):.1f} GPU hours." * bool(hours)
    print(f"{len(cells) - len(hours)} of {len(cells)} cells are done.{cost}")
