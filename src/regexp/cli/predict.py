"""`regexp predict`."""

import argparse
from pathlib import Path

from regexp.cli.keys import read_keys, required
from regexp.errors import UsageError

KEYS = """\
keys:
  model=NAME    a comparison's or an experiment's name, a run's id, or a file from `regexp export`
  input=PATH    a table, an array file or a folder of images, as the model was trained on
  output=FILE   the CSV file to write; by default predictions.csv
  runs_dir=runs  device=cpu|cuda|mps\
"""


def main(parser: argparse.ArgumentParser, words: list[str]) -> None:
    parser.epilog = KEYS
    parser.add_argument("keys", nargs="*", metavar="key=value")
    parser.add_argument("-cd", "--config-dir", help="the folder with the model's code, if your own")
    flags = parser.parse_intermixed_args(words)
    defaults = {"output": "predictions.csv", "runs_dir": "runs", "device": "cpu"}
    keys = defaults | read_keys(flags.keys, ["model", "input", *defaults])
    required(keys, "model", "input", example="regexp predict model=NAME input=new.csv")
    source, output = (Path(keys[key]).expanduser() for key in ("input", "output"))
    if not source.exists():
        raise UsageError(f"There is no file or folder {source}. Check the path after input=.")
    if output.suffix.lower() != ".csv" or output.is_dir():
        raise UsageError(f"The predictions are a CSV file. Give output={output.stem or 'new'}.csv.")
    if output.exists() and output.samefile(source):
        raise UsageError(f"Writing {output} would replace the input. Give another output.")

    from regexp.analysis.labels import counted
    from regexp.api import load_model
    from regexp.files import write_atomically
    from regexp.prediction.outputs import prediction_columns
    from regexp.report.formats import as_csv

    model = load_model(
        keys["model"], runs_dir=keys["runs_dir"], config_dir=flags.config_dir, device=keys["device"]
    )
    dataset, fitted = model.preprocessing
    rows, table = dataset.input_at(source, fitted)
    if not len(table):
        raise UsageError(f"{source} has no rows to predict. Check the path after input=.")
    columns = prediction_columns(model.outputs(rows).mean(0), model.classes)
    table = table.rename(columns={name: f"{name} (input)" for name in columns}).join(columns)
    # Excel takes a file for UTF-8 only if it starts with a byte order mark.
    text = as_csv(table)
    write_atomically(output, text.encode("utf-8" if text.isascii() else "utf-8-sig"))
    print(f"Predictions for {counted(len(table), 'row')}: {output}")
