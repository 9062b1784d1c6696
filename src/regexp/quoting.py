"""Writes values and overrides so that both Hydra and the shell read them as they are meant."""

import json
import re
import shlex
from typing import Any


def as_override(key: str, value: Any) -> str:
    """Writes `key=value` for a command line. zsh would take bare brackets for a file pattern."""
    word = f"{key}={as_text(value)}"
    # Double quotes inside are easier to read than the shell's escapes for single ones.
    return shlex.quote(word if '"' in word or "\\" in word else word.replace("'", '"'))


def as_text(value: Any) -> str:
    """Writes a value in Hydra's override grammar."""
    if isinstance(value, list | tuple):
        return f"[{','.join(map(as_text, value))}]"
    if isinstance(value, str):
        is_plain = re.fullmatch(r"[A-Za-z_][\w./-]*", value, re.ASCII)
        is_keyword = value.lower() in ("true", "false", "null")
        return value if is_plain and not is_keyword else quoted(value)
    return repr(value) if isinstance(value, float) else json.dumps(value)


def quoted(text: str) -> str:
    escaped = re.sub(r"(\\*)('|\Z)", lambda m: m[1] * 2 + ("\\'" if m[2] else ""), text)
    return f"'{escaped}'"


def overrides_in(command: str) -> list[str]:
    """Returns the overrides of a stored command line, such as `regexp train seed=1`."""
    words = shlex.split(command)[2:]
    return words[: words.index("--config-dir")] if "--config-dir" in words else words
