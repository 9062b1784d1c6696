"""Reproduce a lecture on regularization, and find which regularizer helps on your data."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from regexp.api import Experiment, compare, load_model, load_results, train
    from regexp.errors import RegexpError, UsageError
    from regexp.prediction.model import TrainedModel

_HOMES = {
    **dict.fromkeys(["Experiment", "compare", "load_model", "load_results", "train"], "api"),
    **dict.fromkeys(["RegexpError", "UsageError"], "errors"),
    "TrainedModel": "prediction.model",
}
__all__ = [
    "Experiment",
    "RegexpError",
    "TrainedModel",
    "UsageError",
    "compare",
    "load_model",
    "load_results",
    "train",
]


def __getattr__(name: str) -> Any:
    """Imports on first use: the command line passes through here, and must start without torch."""
    if name not in _HOMES:
        raise AttributeError(f"module 'regexp' has no attribute '{name}'")
    return getattr(importlib.import_module(f"regexp.{_HOMES[name]}"), name)
