"""`regexp export`."""

import argparse
from pathlib import Path

from regexp.cli.keys import read_keys, required
from regexp.errors import UsageError

KEYS = """\
keys:
  name=NAME     a comparison's or an experiment's name, or a run's id
  output=FILE   by default model.safetensors
  runs_dir=runs\
"""


def main(parser: argparse.ArgumentParser, words: list[str]) -> None:
    parser.epilog = KEYS
    parser.add_argument("keys", nargs="*", metavar="key=value")
    defaults = {"output": "model.safetensors", "runs_dir": "runs"}
    keys = defaults | read_keys(parser.parse_args(words).keys, ["name", *defaults])
    required(keys, "name", example="regexp export name=NAME output=model.safetensors")

    from regexp.analysis.labels import counted
    from regexp.prediction.saved import SUFFIX, SavedRun, write_model_file
    from regexp.store.store import Store

    output, store = Path(keys["output"]).expanduser(), Store(keys["runs_dir"])
    if output.suffix.lower() != SUFFIX:
        raise UsageError(f"A model file ends in {SUFFIX}. Give output={output.stem}{SUFFIX}.")
    runs = [SavedRun.stored(store, record) for record in store.model_runs(keys["name"])]
    write_model_file(runs, output)
    print(f"Model, with {counted(len(runs), 'network')} and the preprocessing: {output}")
