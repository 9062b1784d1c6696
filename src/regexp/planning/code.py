"""Hashes the code that trains a run: the step and the loop, its components, and their imports."""

import hashlib
import json
import sys
import sysconfig
from collections.abc import Mapping
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any

from regexp import errors
from regexp.errors import UsageError
from regexp.planning.syntax import imported_names, syntax_hash
from regexp.stack.components import TARGET, Settings, class_named, is_built_in, targets_in
from regexp.training import loop, step, warm_start

# These keys of a run's provenance hold a hash of the user's model. Version 0.2.0 hashed its text.
MODEL_CODE, MODEL_TEXT = "model_code", "model_source"

_AS_LOADED: dict[ModuleType, str] = {}


def digest(value: Any, length: int = 16) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:length]


def code_hash(spec: Settings) -> str:
    """Leaves out the data set's code, since the data's fingerprint says what came of it."""
    parts = {group: settings for group, settings in spec.items() if group != "dataset"}
    return _code_hash(frozenset(class_named(target) for target in targets_in(parts)))


@cache
def source_hash(module: str) -> str:
    """Hashes one of regexp's modules, and those of its own package that it imports."""
    package, texts = module.rpartition(".")[0], _sources([module])
    return digest({name: syntax_hash(t) for name, t in texts.items() if name.startswith(package)})


def model_provenance(model: Settings) -> dict[str, str]:
    """Returns a hash of the user's files that define the model. An upgrade leaves it as it is."""
    own = own_sources(model)
    return (
        {MODEL_CODE: digest({name: syntax_hash(text) for name, text in own.items()})} if own else {}
    )


def has_changed(model: Settings, provenance: Mapping[str, Any]) -> bool:
    """Says whether the user's model is no longer the one that a stored run was trained with."""
    now = model_provenance(model) | {MODEL_TEXT: digest(own_sources(model))}
    return any(
        provenance[key] != now.get(key) for key in (MODEL_CODE, MODEL_TEXT) if key in provenance
    )


def own_sources(component: Settings) -> dict[str, str]:
    """Returns the text of the user's modules that make up a component, by name."""
    texts = {} if is_built_in(component) else _sources([class_named(component[TARGET]).__module__])
    return {name: text for name, text in texts.items() if name.partition(".")[0] != "regexp"}


@cache
def _code_hash(classes: frozenset[type]) -> str:
    roots = [module.__name__ for module in (loop, step, warm_start)]
    texts = _sources([*roots, *(component.__module__ for component in classes)])
    texts.pop(errors.__name__)
    return digest({name: syntax_hash(text) for name, text in texts.items()})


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
            waiting += imported_names(source, found.parent or "")
    return texts


def _find(name: str) -> ModuleSpec | None:
    """Finds a module without importing it, since a function may import it only when called."""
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
    """Reads a loaded module's file only once, because in a notebook it may be edited later."""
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
