"""Every kind of panel that an experiment's YAML may name: each class here with a field `kind`."""

import importlib
import operator
import pkgutil
from collections.abc import Iterator
from functools import reduce
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from regexp.report import panels
from regexp.report.panels.base import Panel


def _kinds() -> Iterator[type]:
    for found in pkgutil.iter_modules(panels.__path__, f"{panels.__name__}."):
        members = vars(importlib.import_module(found.name)).values()
        for each in members if found.name != __name__ else ():
            is_defined_there = isinstance(each, type) and each.__module__ == found.name
            if is_defined_there and "kind" in getattr(each, "__dataclass_fields__", ()):
                yield each


if TYPE_CHECKING:
    AnyPanel = Panel
else:
    AnyPanel = Annotated[reduce(operator.or_, _kinds()), Field(discriminator="kind")]
