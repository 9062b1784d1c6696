"""The default name of an experiment's folder."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from regexp.config.expansion import Expansion, PlannedRun
from regexp.config.request import Request
from regexp.errors import UsageError
from regexp.planning.code import digest
from regexp.planning.data_cache import DataCache
from regexp.planning.identity import without
from regexp.stack.components import Settings, is_built_in

HASH_LENGTH = 6


def is_trial(request: Request, runs: Sequence[PlannedRun]) -> bool:
    """Says whether the command changes the experiment's runs."""
    overlays = tuple(o for o in request.overlays if o.startswith(("+exp=", "budget=")))
    config = request.composer.compose(overlays)
    if config["sweep"] != request.config["sweep"]:
        return True
    if not request.overrides and overlays == request.overlays:
        return False
    plain = replace(request, overlays=overlays, overrides=(), config=config)
    with suppress(UsageError):  # An experiment may need its overrides.
        if request.experiment or not config["sweep"]:
            return _content(Expansion(plain).runs) != _content(runs)
    return True


def default_name(
    request: Request, runs: Sequence[PlannedRun], data: DataCache | None, is_trial: bool
) -> str:
    """Adds a hash for a trial and for the user's own data, so that neither replaces other results.

    `data` is None if it is not at hand.
    """
    own = [
        r.spec for r in runs if "path" in r.spec["dataset"] or not is_built_in(r.spec["dataset"])
    ]
    fingerprints = sorted({data.summary(spec).fingerprint for spec in own}) if data else []
    name = f"{request.experiment or request.composer.root}-{request.budget}"
    if fingerprints:
        return f"{name}-{digest([_content(runs), fingerprints], HASH_LENGTH)}"
    return f"{name}-{_content(runs)}" if is_trial else name


def _content(runs: Sequence[PlannedRun]) -> str:
    def named(spec: Settings) -> Any:
        return spec | {"trainer": without(spec["trainer"], lambda field: not field.named)}

    return digest(sorted(digest([run.arm, named(run.spec)]) for run in runs), HASH_LENGTH)
