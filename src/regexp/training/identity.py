"""A run's id: a hash of its settings, its data and the source of the code that trains it."""

import ast
import hashlib
import json
import sys
import sysconfig
from collections.abc import Callable, Iterator
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any

from regexp.errors import UsageError
from regexp.stack.components import TARGET, Field, Settings, class_named, fields_of
from regexp.training import loop, warm_start

_AS_LOADED: dict[ModuleType, str] = {}


def digest(value: Any, length: int = 16) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:length]


def without(settings: Any, dropped: Callable[[Field], bool]) -> Any:
    """A copy of a spec, or a part of one, less the fields that `dropped` picks."""
    if not isinstance(settings, dict):
        return settings
    fields = fields_of(settings) if TARGET in settings else {}
    return {
        key: without(value, dropped)
        for key, value in settings.items()
        if key not in fields or not dropped(fields[key])
    }


def run_id(spec: Settings, data_fingerprint: str) -> str:
    return digest([without(spec, lambda field: not field.named), data_fingerprint, source_of(spec)])


def source_of(spec: Settings) -> str:
    """A hash of the loop, the spec's components and all that they import from us or the user."""
    return _source_hash(frozenset(class_named(target) for target in _targets(spec)))


def own_model_source(spec: Settings) -> str | None:
    """A hash of the user's files that define the model, which an upgrade leaves as it is."""
    module = class_named(spec["model"][TARGET]).__module__
    texts = {} if module.startswith("regexp.") else _sources([module])
    own = {name: text for name, text in texts.items() if name.partition(".")[0] != "regexp"}
    return digest(own) if own else None


def _targets(settings: Settings) -> Iterator[str]:
    for key, value in settings.items():
        if key == TARGET:
            yield value
        elif isinstance(value, dict):
            yield from _targets(value)


@cache
def _source_hash(classes: frozenset[type]) -> str:
    modules = [component.__module__ for component in classes]
    return digest(_sources([loop.__name__, warm_start.__name__, *modules]))


def _sources(waiting: list[str]) -> dict[str, str]:
    texts: dict[str, str] = {}
    named, seen = set(waiting), set()
    while waiting:
        if (name := waiting.pop()) in seen:
            continue
        seen.add(name)
        found = _find(name)
        if not found and name in named:
            raise UsageError(
                f"A component in {name} has no file. Put it in one, in a config folder."
            )
        if found and (name in named or _is_ours_or_the_users(found)):
            texts[name] = source = _source(str(found.origin), sys.modules.get(name))
            waiting += _imported(source, found.parent or "")
    return texts


def _find(name: str) -> ModuleSpec | None:
    """Without importing it: a function may import a module that is not loaded yet."""
    if name in sys.modules:
        found = getattr(sys.modules[name], "__spec__", None)
    elif parent := name.rpartition(".")[0]:
        package = _find(parent)
        folders = package and package.submodule_search_locations
        found = PathFinder.find_spec(name, folders) if folders else None
    else:
        found = PathFinder.find_spec(name)
    return found if found and (found.submodule_search_locations or _has_source(found)) else None


def _source(path: str, loaded: ModuleType | None) -> str:
    """A loaded module's is read once, as its code was: in a notebook the file may change later."""
    text = decode_source(Path(path).read_bytes())
    return _AS_LOADED.setdefault(loaded, text) if loaded else text


def _has_source(found: ModuleSpec) -> bool:
    return str(found.origin).endswith(".py")


def _is_ours_or_the_users(found: ModuleSpec) -> bool:
    if found.name.partition(".")[0] == "regexp":
        return not found.submodule_search_locations
    path = Path(str(found.origin))
    installed = {"site-packages", "dist-packages"} & set(path.parts)
    return _has_source(found) and not (
        installed or path.is_relative_to(sysconfig.get_path("stdlib"))
    )


@cache
def _imported(source: str, package: str) -> list[str]:
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = package.rsplit(".", node.level - 1)[0] if node.level else None
            origin = ".".join(filter(None, [base, node.module]))
            names += [origin, *(f"{origin}.{alias.name}" for alias in node.names)]
    return names
