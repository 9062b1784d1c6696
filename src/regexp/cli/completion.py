"""Tab completion: ours for the subcommand, Hydra's for what follows it."""

import argparse
import os
import shlex
import sys

from regexp.config.composer import Composer
from regexp.errors import RegexpError, UsageError


def complete(actions: list[str], commands: list[str]) -> None:
    if not any(action.startswith("query=") for action in actions):
        try:
            return Composer().hydra.shell_completion("train", actions)
        except ValueError:
            raise UsageError("Use -sc install=bash, install=zsh or install=fish.") from None
    line = os.environ.get("COMP_LINE", "")
    program, *words = [*(line.split() or ["regexp"]), *([""] if line.endswith(" ") else [])]
    if len(words) < 2:
        return print("\n".join(name for name in commands if name.startswith("".join(words))))
    command, *earlier, last = words
    if command not in ("train", "compare", "report"):
        return None
    folders = [
        earlier[i + 1] for i, word in enumerate(earlier[:-1]) if word in ("--config-dir", "-cd")
    ]
    # Hydra needs only the choices of options, and would stumble over sweeps and arms' keys.
    choices = [word for word in earlier if "=" in word and not set(word) & set(".,('\"")]
    os.environ["COMP_LINE"] = f"{shlex.quote(program)} {' '.join([*choices, last])}"
    if sys.version_info >= (3, 14):  # Its argparse rejects a help text of Hydra 1.3.
        argparse.ArgumentParser._check_help = lambda *_: None
    try:
        composer = Composer(folders[-1] if folders else None, command)
        composer.hydra.shell_completion(command, actions)
    except RegexpError:
        return None
