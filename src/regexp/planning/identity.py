"""A run's id: a hash of its settings, its data, and the code and files that decide its result."""

from collections.abc import Callable, Mapping
from typing import Any

from regexp.planning.code import code_hash, digest
from regexp.stack.components import TARGET, Field, Settings, fields_of


def run_id(spec: Settings, data_fingerprint: str, files: Mapping[str, str]) -> str:
    """Returns a run's id. Of the `files` that it reads, the hashes count and the paths do not."""
    settings = without(spec, lambda field: not field.named)
    return digest([settings, data_fingerprint, code_hash(spec), sorted(files.values())])


def without(settings: Any, dropped: Callable[[Field], bool]) -> Any:
    """Copies a spec, or a part of one, and leaves out the fields that `dropped` picks."""
    if not isinstance(settings, dict):
        return settings
    fields = fields_of(settings) if TARGET in settings else {}
    return {
        key: without(value, dropped)
        for key, value in settings.items()
        if key not in fields or not dropped(fields[key])
    }
