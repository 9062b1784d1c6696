"""Turns the command of a comparison into requests for the runs that it needs."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from regexp.config.overrides import Origin, Override
from regexp.config.request import Request
from regexp.errors import UsageError
from regexp.quoting import as_text
from regexp.stack.components import Settings
from regexp.tuning.setup import Method
from regexp.tuning.space import LR, Trial

OWN_KEYS = ("folds", "fold", "test_folds", "test_fold")
"""The settings of the data that a comparison varies itself."""


def refuse_own_keys(request: Request) -> None:
    if request.experiment or any(o.key == "regularizer" for o in request.overrides):
        raise UsageError(
            "compare's baseline has no regularizer, so it takes no +exp and no regularizer=. "
            "Name what to compare with 'methods=[a,b]'."
        )
    own = {"arms", *(f"dataset.{key}" for key in OWN_KEYS)}
    for override in request.overrides:
        word = shlex.quote(override.text)
        if override.swept or override.key in own:
            raise UsageError(f"compare does its own sweeps and folds. Leave out {word}.")
        if override.key.partition(".")[0] == "probe":
            raise UsageError(f"compare chooses its own probes. Leave out {word}.")
        if override.key.startswith("regularizer.temperature"):
            raise UsageError(f"compare fits each method's temperature. Leave out {word}.")


def without(request: Request, *prefixes: str) -> Request:
    """Drops the command's overrides whose keys start in one of these ways."""
    kept = tuple(o for o in request.overrides if not o.key.startswith(prefixes))
    return replace(request, overrides=kept)


def without_methods(request: Request) -> Request:
    return without(request, "regularizer.", "augmentation.")


def without_keys_of(request: Request, parts: Iterable[str]) -> Request:
    """Drops what the command sets in these components, such as regularizer.dropout."""
    return without(request, *(f"{part}." for part in parts))


def fixing(request: Request, values: Mapping[str, Any]) -> Request:
    """Sets keys so that they win over the recipe and over the command's own."""
    fixed = (Override(k, (v,), Origin.COMMAND, f"{k}={as_text(v)}") for k, v in values.items())
    return replace(request, overrides=(*request.overrides, *fixed))


def with_arms(request: Request, arms: Mapping[str, list[str]], grid: list[str]) -> Request:
    recipe = request.sweep
    # The recipe's learning rate is the center of the search, and must not override the trials'.
    when = {
        key: [line for line in lines if not line.startswith(f"{LR}=")]
        for key, lines in recipe.when.items()
    }
    return replace(
        request, sweep=replace(recipe, arms={**arms}, grid=[*recipe.grid, *grid], when=when)
    )


def arm_of(method: Method, trial: Trial) -> list[str]:
    """Writes a trial as an arm. Setting a key adds its component, and the others are named."""
    untuned = [p for p in method.parts if not any(key.startswith(f"{p}.") for key in trial)]
    added = ["+{}={}".format(*part.split(".")) for part in untuned]
    return [*method.overrides, *added, *(f"{key}={as_text(value)}" for key, value in trial.items())]


def moving_settings(spec: Settings, others: Sequence[Settings]) -> dict[str, Any]:
    """Returns the settings of `spec`'s data that differ in any of `others`, by their full keys."""
    return {
        f"dataset.{key}": value
        for key, value in spec["dataset"].items()
        if key != "val_size" and any(other["dataset"][key] != value for other in others)
    }
