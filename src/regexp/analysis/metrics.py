"""The metrics by which `compare` can rank methods, and how each is named and written."""

import math
from dataclasses import dataclass

RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE = 0.02, 0.01


@dataclass(frozen=True)
class Metric:
    label: str
    sign: int = 1
    """It is 1 if a lower value is better, and -1 if a higher one is."""
    is_bounded: bool = True
    """Whether the metric has a fixed scale that ends at 1, whatever the data's units."""
    in_percent: bool = False

    def tolerance(self, baseline: float) -> float:
        """Returns the default for the largest difference that does not matter."""
        return ABSOLUTE_TOLERANCE if self.is_bounded else RELATIVE_TOLERANCE * baseline

    def text(self, value: float, beside: float, signed: bool = False) -> str:
        """Writes a value with the decimals that suit `beside`, a typical value of the metric."""
        plus = "+" * signed
        if self.in_percent:
            return f"{value:{plus}z.1%}"
        size = 0.1 if self.is_bounded or not beside > 0 else beside
        return f"{value:{plus}z.{min(max(2 - math.floor(math.log10(size)), 0), 8)}f}"


METRICS = {
    "loss": Metric("loss", is_bounded=False),
    "error": Metric("error", in_percent=True),
    "auc": Metric("AUC", sign=-1),
    "balanced_accuracy": Metric("balanced accuracy", sign=-1, in_percent=True),
    "recall": Metric("recall of the rare class", sign=-1, in_percent=True),
    "rmse": Metric("RMSE", is_bounded=False),
    "mae": Metric("MAE", is_bounded=False),
    "r2": Metric("R²", sign=-1),
}
FOR_CLASSES = ("loss", "error", "auc", "balanced_accuracy", "recall")
FOR_A_REGRESSION = ("loss", "error", "rmse", "mae", "r2")
