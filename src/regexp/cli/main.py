"""The `regexp` command. It imports a subcommand only to run it, so that --help is quick."""

import argparse
import gc
import importlib
import io
import logging
import os
import sys
from collections.abc import Sequence

from regexp.errors import RegexpError, UsageError, suggestion

COMMANDS = {
    "train": "train an experiment or a sweep, and draw its figures",
    "compare": "find which regularizer helps on your data, with each one tuned fairly",
    "predict": "apply a trained model to new rows or images, and write a CSV file",
    "export": "write a trained model and its preprocessing as one file that runs no code",
    "report": "draw every figure and table again, and the lecture as one page; trains nothing",
    "extend": "on a GPU, add to the full-size reference results for a given time",
    "list": "show the experiments and components that exist",
    "runs": "show what has run; show or clean up single runs",
    "data": "list, fetch, verify or import the published data sets",
}
EXAMPLES = """\
examples:
  regexp train +exp=weight_decay_2d
  regexp train +exp=weight_decay_2d regularizer.l2.lam=0,1e-6,2e-4,1e-2 'seed=range(20)'
  regexp train dataset=mnist model=mlp 'regularizer=[l2,dropout]' augmentation=mixup
  regexp compare dataset=table dataset.path=patients.csv dataset.target=outcome
  regexp predict model=NAME input=new.csv output=predictions.csv
  regexp report

`regexp COMMAND --help` says more. For tab completion: eval "$(regexp -sc install=bash)"\
"""


def program() -> int:
    """Runs the command with fewer garbage collections.

    Importing torch and pandas makes a million lasting objects. Searching them for garbage again
    and again, and once more at the exit, would take a second.
    """
    gc.set_threshold(50_000)
    try:
        return main()
    finally:
        gc.freeze()


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A Windows console may lack λ.
            stream.reconfigure(errors="replace")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("regexp").setLevel(logging.INFO)
    try:
        _dispatch(list(sys.argv[1:] if arguments is None else arguments))
    except RegexpError as error:
        return _fail(str(error), error.exit_status, error)
    except KeyboardInterrupt as error:
        return _fail("Stopped. What was done is kept: repeat the command to go on.", 1, error)
    except BrokenPipeError:  # The reader has left, as `head` does.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        place = f" ({error.filename})" if error.filename else ""
        remedy = "What was stored is kept. Fix that, or set runs_dir, and repeat the command."
        return _fail(f"{error.strerror or error}{place}. {remedy}", 1, error)
    return 0


def _fail(message: str, status: int, error: BaseException) -> int:
    if os.environ.get("HYDRA_FULL_ERROR") == "1":
        raise error
    print(f"regexp: {message}", file=sys.stderr)
    return status


def _dispatch(words: list[str]) -> None:
    if {"-sc", "--shell-completion"} & set(words):
        from regexp.cli.completion import complete

        return complete([word for word in words if "=" in word], list(COMMANDS))
    if words[:1] == ["--version"]:
        from importlib.metadata import version

        return print(f"regexp {version('regexp')}")
    if not words or words[0] in ("-h", "--help", "help"):
        commands = "\n".join(f"  {name:8} {purpose}" for name, purpose in COMMANDS.items())
        return print(f"usage: regexp COMMAND [key=value ...]\n\n{commands}\n\n{EXAMPLES}")
    if words[0] not in COMMANDS:
        hint = f"Did you mean `regexp train {words[0]}`?" if "=" in words[0] else None
        raise UsageError(
            f"There is no command {words[0]}. {hint or suggestion(words[0], COMMANDS)}"
        )
    parser = argparse.ArgumentParser(
        prog=f"regexp {words[0]}",
        description=COMMANDS[words[0]].capitalize() + ".",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    importlib.import_module(f"regexp.cli.{words[0]}").main(parser, words[1:])
    return None
