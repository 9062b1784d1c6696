"""Failures that reach the user as one message, with no traceback."""

import difflib
from collections.abc import Iterable


class RegexpError(Exception):
    """A failure whose message names the cause and the remedy."""

    exit_status = 1


class UsageError(RegexpError):
    """A wrong command or config."""

    exit_status = 2


class StoppedError(RegexpError):
    """Training was asked to stop, and has saved its place."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """Returns a sentence that offers the closest of `known` to `word`, or lists them all."""
    options = sorted(set(known))
    if close := difflib.get_close_matches(word.lower(), options, n=1):
        return f"Did you mean {close[0]}?"
    return f"Choose from: {', '.join(options)}." if options else "There are none."
