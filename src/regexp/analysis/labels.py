"""Names and numbers as people read them."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from regexp.analysis.statistics import Estimate

NAMES = {
    "train_loss": "training loss",
    "train_error": "training error",
    "val_loss": "validation loss",
    "val_error": "validation error",
    "val_accuracy": "validation accuracy",
    "epochs_to_reach": "epochs needed",
    "test_ece": "calibration error",
    "val_views_error": "validation error, six views",
    "test_views_error": "test error, six views",
    "gap": "test − training error",
    "loss_gap": "test − training loss",
    "dataset": "data set",
    "lam": "λ",
    "alpha": "α",
    "epsilon": "ε",
    "lr": "learning rate",
    "train_size": "training examples",
    "l1": "L1",
    "l2": "L2",
    "[]": "none",
    "sgd": "SGD",
    "adam": "Adam",
    "mlp": "MLP",
    "mnist": "MNIST",
    "cifar10": "CIFAR-10",
    "cifar100": "CIFAR-100",
    "esl": "the book's points",
}
SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def is_fraction(metric: str) -> bool:
    return metric == "gap" or metric.endswith(("_error", "_accuracy", "_ece", "_share", "_rate"))


def number(value: Any, digits: int = 3) -> str:
    if not isinstance(value, float):
        return str(value)
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if value == 0 or math.isnan(value) or 1e-3 <= abs(value) < 1e5:
        return f"{value:.0f}" if abs(value) >= 10**digits - 0.5 else f"{value:.{digits}g}"
    lead, exponent = f"{value:.{digits - 1}e}".split("e")
    lead, power = lead.rstrip("0").rstrip("."), "10" + str(int(exponent)).translate(SUPERSCRIPT)
    return power if lead == "1" else f"{lead}×{power}"


def quantity(metric: str, value: float) -> str:
    return f"{100 * value:.1f}%" if is_fraction(metric) else number(float(value))


def plus_minus(metric: str, found: Estimate) -> str:
    """Writes "mean ± half-width". A fraction comes in percent, without the % sign."""
    if not found.count:
        return ""
    if is_fraction(metric):
        parts = [f"{100 * value:.1f}" for value in (found.mean, found.half_width)]
    elif 0.01 <= abs(found.mean) < 1000:
        parts = [f"{value:.3f}" for value in (found.mean, found.half_width)]
    else:
        parts = [f"{value:.2g}" for value in (found.mean, found.half_width)]
    return " ± ".join(parts[: found.count])


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@dataclass(frozen=True)
class Labeler:
    labels: Mapping[str, str]
    """An experiment's own names for arms, keys, metrics and values."""

    def name(self, key: Any) -> str:
        text = number(key, digits=6)
        if text in self.labels or not isinstance(key, str):
            return self.labels.get(text, text)
        return NAMES.get(text, text)

    def key(self, key: str) -> str:
        """Names a metric or a setting."""
        last = key.rpartition(".")[2]
        return self.labels.get(key) or NAMES.get(last, last.replace("_", " "))

    def value(self, key: str, value: Any) -> str:
        """Names a setting's value. A label for `key=value` comes first, and may be empty."""
        written = (
            [value, int(value)] if isinstance(value, float) and value.is_integer() else [value]
        )
        labels = (self.labels[name] for each in written if (name := f"{key}={each}") in self.labels)
        return next(labels, self.name(value))

    def axis(self, metric: str) -> str:
        return self.key(metric) + (" (%)" if is_fraction(metric) else "")

    def settings(self, values: Mapping[str, Any], among: Iterable[str] = ()) -> str:
        """Names settings. A key is spelled out if another, here or `among`, has its name."""
        names = [self.key(key) for key in {*values, *among}]
        parts = []
        for key, value in values.items():
            name = self.key(key)
            if (
                key in ("arm", "other arm", "dataset", "model", "optimizer")
                or f"{key}={value}" in self.labels
            ):
                parts.append(self.labels.get(f"{key}={value}") or self.name(value))
            else:
                shown = name if names.count(name) == 1 else key.partition(".")[2] or key
                parts.append(f"{shown} = {self.name(value)}")
        return ", ".join(parts)
