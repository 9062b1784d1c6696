"""Read a component's schema from its signature, and build it for the members of a stack."""

import inspect
import pkgutil
import typing
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import torch

from regexp.stack.fields import Nested, PerMember, Unnamed

Settings = dict[str, Any]
"""Plain JSON values by name, with the class's import path under `_target_`."""

TARGET = "_target_"
FROM_THE_DATA = ("input_shape", "outputs")


@dataclass(frozen=True)
class Field:
    value_type: Any
    default: Any
    per_member: bool
    named: bool
    nested_group: str | None

    @property
    def required(self) -> bool:
        return self.default is inspect.Parameter.empty


@lru_cache(maxsize=1024)
def class_named(target: str) -> Any:
    return pkgutil.resolve_name(target)


def target_of(component: type) -> str:
    return f"{component.__module__}.{component.__name__}"


def targets_in(settings: Settings) -> Iterator[str]:
    """Yields the import path of every component in a spec, however deep."""
    for key, value in settings.items():
        if key == TARGET:
            yield value
        elif isinstance(value, dict):
            yield from targets_in(value)


def is_built_in(settings: Settings) -> bool:
    return bool(class_named(settings[TARGET]).__module__.startswith("regexp."))


def is_capturable(settings: Settings) -> bool:
    """Whether its steps are tensor operations alone. The user's code must say so itself."""
    return bool(vars(class_named(settings[TARGET])).get("capturable", is_built_in(settings)))


def step_components(spec: Settings) -> list[Settings]:
    """Returns the settings of each component that takes part in a run's training step."""
    methods = [*spec["regularizer"].values(), *spec["augmentation"].values()]
    return [spec["model"], spec["optimizer"], *methods]


def fields_of(settings: Settings) -> dict[str, Field]:
    return _schema(class_named(settings[TARGET]))


@cache
def _schema(component: Any) -> dict[str, Field]:
    hints = typing.get_type_hints(component.__init__, include_extras=True)
    fields = {}
    for name, parameter in inspect.signature(component).parameters.items():
        variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if variadic or name in FROM_THE_DATA:
            continue
        hint = hints.get(name, Any)
        marks = getattr(hint, "__metadata__", ())
        number = next((mark.number for mark in marks if isinstance(mark, PerMember)), None)
        fields[name] = Field(
            value_type=number or hint,
            default=parameter.default,
            per_member=number is not None,
            named=Unnamed not in marks,
            nested_group=next((mark.group for mark in marks if isinstance(mark, Nested)), None),
        )
    return fields


def arguments(members: Sequence[Settings], **placement: Any) -> dict[str, Any]:
    """Returns the keyword arguments for one component that serves all of `members`."""
    values: dict[str, Any] = {}
    for name, field in fields_of(members[0]).items():
        value = members[0].get(name, field.default)  # A stored run may be older than a key.
        if field.per_member:
            value = torch.tensor([float(each.get(name, value)) for each in members], **placement)
        elif field.nested_group:
            value = {key: build([inner], **placement) for key, inner in value.items()}
        elif value == "inf":  # JSON has no infinity
            value = float(value)
        values[name] = value
    return values


def build(members: Sequence[Settings], **placement: Any) -> Any:
    """Builds one component for all of `members`.

    `placement` gives the device and the dtype of the settings that arrive as tensors.
    """
    return class_named(members[0][TARGET])(**arguments(members, **placement))
