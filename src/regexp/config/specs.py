"""A run's spec: its composed config with every component's settings checked and filled in."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, cast

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from torch import nn

from regexp.augmentations.base import Augmentation
from regexp.checking import checked
from regexp.config.composer import MULTIPLE_GROUPS, SINGLE_GROUPS, Config
from regexp.datasets.base import Dataset
from regexp.errors import UsageError, suggestion
from regexp.models.base import StackableModel
from regexp.optimizers.base import GradientOptimizer, LineSearchOptimizer
from regexp.probes.base import Probe
from regexp.regularizers.base import Regularizer
from regexp.stack.components import TARGET, Settings, class_named, fields_of
from regexp.stack.fields import Whole
from regexp.training.trainer import Trainer

BASES: dict[str, tuple[type, ...]] = {
    "dataset": (Dataset,),
    "model": (nn.Module, StackableModel),
    "optimizer": (GradientOptimizer, LineSearchOptimizer),
    "trainer": (Trainer,),
    "regularizer": (Regularizer,),
    "augmentation": (Augmentation,),
    "probe": (Probe,),
}
OTHER_NAMES = {"lambda": "lam", "p": "rate", "learning_rate": "lr", "seeds": "seed"}


def components(config: Config) -> Iterator[tuple[str, Settings]]:
    """Yields each component's key and settings."""
    yield from ((group, config[group]) for group in SINGLE_GROUPS if group in config)
    for group in MULTIPLE_GROUPS:
        for name, settings in config.get(group, {}).items():
            yield f"{group}.{name}", settings


def import_components(config: Config) -> None:
    for key, settings in components(config):
        if not isinstance(settings, dict) or TARGET not in settings:
            raise UsageError(f"{key} names no class. Add `_target_: my_file.MyClass` to its YAML.")
        try:
            component = class_named(settings[TARGET])
        except Exception as error:  # Importing runs the user's file, which may raise anything.
            raise UsageError(
                f"Cannot load {settings[TARGET]} for {key}: {type(error).__name__}: {error}. "
                "Its file belongs beside its YAML, or at the top of the --config-dir (config_dir=)."
            ) from error
        bases = BASES[key.partition(".")[0]]
        if not (isinstance(component, type) and issubclass(component, bases)):
            base = f"{bases[0].__module__}.{bases[0].__name__}"
            raise UsageError(f"{settings[TARGET]} cannot be {key}: make it a subclass of {base}.")


def keys_of(config: Config) -> set[str]:
    """Returns every dotted key that an override may set."""

    def inside(prefix: str, settings: Settings) -> Iterator[str]:
        yield f"{prefix}.{TARGET}"
        for name, field in fields_of(settings).items():
            yield f"{prefix}.{name}"
            for option, inner in settings.get(name, {}).items() if field.nested_group else ():
                yield from inside(f"{prefix}.{name}.{option}", inner)

    return {"seed", *(key for part in components(config) for key in inside(*part))}


def unknown_key(key: str, known: Iterable[str]) -> UsageError:
    if key in ("dataset.path", "dataset.target"):
        return UsageError(f"This data set has no key {key}. For a table, add dataset=table.")
    known = sorted(each for each in known if not each.endswith(TARGET))
    parent, _, last = key.rpartition(".")
    siblings = [each for each in known if each.rpartition(".")[0] == parent] if parent else []
    meant = OTHER_NAMES.get(last, last)
    same_name = [each for each in siblings or known if each.rpartition(".")[2] == meant]
    if same_name:
        return UsageError(f"There is no key {key}. Did you mean {' or '.join(same_name)}?")
    if siblings:
        names = [each.rpartition(".")[2] for each in siblings]
        hint = suggestion(last, names).replace("mean ", f"mean {parent}.")
        return UsageError(f"There is no key {key}. {hint}")
    return UsageError(f"There is no key {key}. {suggestion(key, known)}")


def spec_of(config: Config) -> Settings:
    spec = {"seed": checked(Whole, config["seed"], "seed")}
    for group in SINGLE_GROUPS:
        spec[group] = _checked_component(group, config[group])
    for group in MULTIPLE_GROUPS:
        chosen = sorted(config[group].items())
        spec[group] = {name: _checked_component(f"{group}.{name}", each) for name, each in chosen}
    return spec


def interpolated(config: Config) -> Config:
    """Resolves `${...}`. OmegaConf is slow, so it sees only the groups that take part, once."""
    texts = {group: json.dumps(settings) for group, settings in config.items()}
    references = " ".join(re.findall(r'\$\{[^"]*', "".join(texts.values())))
    involved = {g: config[g] for g, text in texts.items() if "${" in text or g in references}
    return config | _resolved(json.dumps(involved))


@lru_cache(maxsize=1024)
def _resolved(text: str) -> Config:
    try:
        config = OmegaConf.create(json.loads(text))
        return cast(Config, OmegaConf.to_container(config, resolve=True))
    except OmegaConfBaseException as error:
        raise UsageError(f"{error.full_key}: {str(error).splitlines()[0]}.") from None


def _checked_component(key: str, settings: Settings) -> Settings:
    fields = fields_of(settings)
    if unknown := settings.keys() - {TARGET, *fields}:
        raise unknown_key(f"{key}.{min(map(str, unknown))}", (f"{key}.{name}" for name in fields))
    result: Settings = {TARGET: settings[TARGET]}
    for name, field in fields.items():
        value, place = settings.get(name, field.default), f"{key}.{name}"
        if (field.required and name not in settings) or (isinstance(value, str) and value == "???"):
            raise UsageError(f"{place} has no value. Add {place}=... to the command.")
        if field.nested_group:
            result[name] = {n: _checked_component(f"{place}.{n}", s) for n, s in value.items()}
        else:
            result[name] = _as_json(checked(field.value_type, value, place))
    return result


def _as_json(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    return "inf" if value == math.inf else value
