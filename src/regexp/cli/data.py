"""`regexp data`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from regexp.errors import RegexpError, UsageError, suggestion

if TYPE_CHECKING:
    from regexp.datasets.sources import DataSource

ACTIONS = """\
  regexp data                      what is here (under $REGEXP_DATA, else in the cache folder)
  regexp data fetch NAME...        download, unless a good copy is here
  regexp data verify [NAME...]     check the content of what is here
  regexp data import NAME FILE...  take the publisher's files from somewhere on this machine\
"""


def main(parser: argparse.ArgumentParser, words: list[str]) -> None:
    parser.epilog = ACTIONS
    parser.add_argument("action", nargs="?", choices=["list", "fetch", "verify", "import"])
    parser.add_argument("names", nargs="*", metavar="NAME")
    flags = parser.parse_args(words)

    from regexp.datasets.cifar import CIFAR10, CIFAR100
    from regexp.datasets.download import fetch
    from regexp.datasets.esl import ESL
    from regexp.datasets.mnist import MNIST
    from regexp.datasets.sources import data_folder

    known = {p.name: p for p in (each.source for each in (ESL, MNIST, CIFAR10, CIFAR100))}
    names = flags.names[:1] if flags.action == "import" else flags.names
    for name in (
        set(names) - set(known) if names or flags.action not in ("fetch", "import") else [""]
    ):
        raise UsageError(f"Name a published data set. {suggestion(name, known)}")
    chosen = [known[name] for name in names or known]
    if flags.action == "import":
        _import(chosen[0], [Path(file).expanduser() for file in flags.names[1:]])
    elif flags.action == "fetch":
        for source in chosen:
            fetch(source)
    elif flags.action == "verify":
        return _verify([each for each in chosen if names or each.files_in(data_folder())])
    return _list(chosen)


def _list(sources: list["DataSource"]) -> None:
    from regexp.cli.display import print_table
    from regexp.datasets.sources import data_folder

    print(f"Data folder: {data_folder()}")
    rows = []
    for source in sources:
        files = source.files_in(data_folder()) or []
        size = f"{sum(file.stat().st_size for file in files) / 1e6:,.1f} MB"
        rows.append([source.name, f"here, {size}" if files else "missing", source.credit])
    print_table(["data set", "status", "by"], rows)


def _verify(sources: list["DataSource"]) -> None:
    problems = []
    for source in sources:
        try:
            source.load()
            print(f"{source.name}: good")
        except RegexpError as error:
            problems.append(str(error))
    if problems or not sources:
        raise RegexpError("\n".join(problems) or "No data set is here. `regexp data` says where.")


def _import(source: "DataSource", paths: list[Path]) -> None:
    from regexp.datasets.download import install
    from regexp.datasets.sources import DamagedDataError

    for path in [path for path in paths if not path.exists()] if paths else ["FILE"]:
        raise UsageError(f"There is no {path}. Give the publisher's files, or their folder.")
    files = [file for p in paths for file in (sorted(p.glob("*")) if p.is_dir() else [p])]
    try:
        install(source, source.files_in(paths[0]) or files)
    except DamagedDataError as error:
        raise UsageError(f"{paths[0]} is {error}. Nothing was imported.") from None
