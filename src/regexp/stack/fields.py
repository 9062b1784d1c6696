"""Annotations for a component's settings. They are its schema: planning checks values by them."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field
from torch import Tensor

Count = Annotated[int, Field(ge=1)]
Whole = Annotated[int, Field(ge=0)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Fraction = Annotated[float, Field(ge=0, le=1)]
BelowOne = Annotated[float, Field(ge=0, lt=1)]


@dataclass(frozen=True)
class PerMember:
    """Marks a number that may differ within a stack. The component gets a tensor [member]."""

    number: Any


class Unnamed:
    """Marks a setting that cannot change a result, and so stays out of the run's id."""


@dataclass(frozen=True)
class Nested:
    """Marks a setting that maps options of a config group to their settings."""

    group: str


Strength = Annotated[Tensor, PerMember(NonNegative)]
Chance = Annotated[Tensor, PerMember(Fraction)]
Rate = Annotated[Tensor, PerMember(BelowOne)]


@dataclass(frozen=True)
class Knob:
    """The setting that makes a method stronger, and the range that `compare` starts from."""

    key: str
    low: float
    high: float
    off: float = 0.0


def along(values: Tensor, x: Tensor) -> Tensor:
    """Adds trailing axes to `values`, so that its leading ones line up with those of `x`."""
    return values.reshape(*values.shape, *[1] * (x.ndim - values.ndim))
