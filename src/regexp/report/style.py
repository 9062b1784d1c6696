"""One look for every figure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any, Literal

StyleName = Literal["slides", "paper"]

# Okabe and Ito's palette, which readers with any common color blindness can tell apart.
BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, YELLOW, GRAY, INK = "#CC79A7", "#56B4E9", "#BBAA22", "#666666", "#1A1A1A"
PALETTE = (BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, INK, YELLOW, GRAY)

METHOD_COLORS = {
    **dict.fromkeys(("none", "erm", "erm_noisy", "unpenalized"), GRAY),
    **dict.fromkeys(("l2", "tuned_l2", "q2", "crop"), BLUE),
    **dict.fromkeys(("l1", "q1", "rotation", "gaussian_dropout", "feature_noise"), ORANGE),
    **dict.fromkeys(("analytic", "analytic_dropout", "max_norm", "weight_noise"), GREEN),
    **dict.fromkeys(("dropout", "cutout"), VERMILION),
    **dict.fromkeys(("mixup", "mixup_noisy", "fast_dropout", "gradient_noise"), PURPLE),
    **dict.fromkeys(("weight_decay", "input_noise"), SKY),
    "dropout_no_norm": VERMILION,
    "analytic_no_norm": GREEN,
    "label_smoothing": YELLOW,
    "early_stopping": INK,
    # These are values of `model.init` and `model.batch_norm`.
    **{"naive": VERMILION, "fan_in": ORANGE, "xavier": BLUE, "he": GREEN},
    **{"before": PURPLE, "after": SKY},
}

# The colors of the splits, in every panel where color does not already tell methods apart.
SPLIT_COLORS = {"train": BLUE, "val": GREEN, "test": VERMILION}


def colors_for(names: Sequence[str]) -> dict[str, str]:
    """Give each method the color that it has in every figure, and other names those left over."""
    taken = {METHOD_COLORS[name] for name in names if name in METHOD_COLORS}
    spare = [color for color in PALETTE if color not in taken] or list(PALETTE)
    others = [name for name in dict.fromkeys(names) if name not in METHOD_COLORS]
    return METHOD_COLORS | {name: spare[i % len(spare)] for i, name in enumerate(others)}


def split_of(metric: str) -> str:
    """Return `train`, `val` or `test` for a metric of that split, and otherwise nothing."""
    split = metric.partition("_")[0]
    return split if split in SPLIT_COLORS else ""


def metric_colors(metrics: Sequence[str]) -> list[str]:
    """Give the first metric of a split that split's color, and other metrics those left over."""
    spare = cycle(color for color in PALETTE if color not in SPLIT_COLORS.values())
    unused = dict(SPLIT_COLORS)
    if not any(map(split_of, metrics)):
        spare = cycle((INK,) if len(metrics) == 1 else (PURPLE, SKY, INK, ORANGE, YELLOW, GRAY))
    return [unused.pop(split_of(metric), "") or next(spare) for metric in metrics]


def metric_dashes(metrics: Sequence[str]) -> list[str]:
    """Draw training dashed and test solid. Validation is solid too, unless it is beside test."""
    splits = [split_of(metric) for metric in metrics]
    unused = {"train": "--", "test": "-", "val": ":" if "test" in splits else "-"}
    taken = {unused[split] for split in splits if split}
    spare = cycle([dashes for dashes in ("-", "--", ":", "-.") if dashes not in taken])
    return ["-"] if len(metrics) == 1 else [unused.pop(each, "") or next(spare) for each in splits]


@dataclass(frozen=True)
class Style:
    panel_inches: tuple[float, float]
    points: float
    dpi: int
    shows_title: bool
    max_inches: float
    """The greatest width of a figure."""
    shows_footer: bool = True
    pdf_font_type: Literal[3, 42] = 3
    """Type 3 is several times quicker to embed, but many publishers refuse it."""
    shape: Literal["grid", "column", "single"] = "grid"
    """How the panels stand. In a column or alone, a panel has the whole of `panel_inches`."""

    def fitted(self, inches: float) -> "Style":
        """Scale down every part of the style if a figure of this width would be too wide."""
        scale, (width, height) = min(1, self.max_inches / inches), self.panel_inches
        panel, points = (scale * width, scale * height), scale * self.points
        return replace(self, panel_inches=panel, points=points)

    def settings(self) -> dict[str, Any]:
        size = self.points
        return {
            # This font ships with matplotlib, so figures are the same on every machine.
            "font.family": "DejaVu Sans",
            "font.size": size,
            "axes.titlesize": size,
            "axes.titley": 1.0,  # Without a fixed place, each drawing measures all the labels anew.
            "figure.titlesize": 1.25 * size,
            **dict.fromkeys(("xtick.labelsize", "ytick.labelsize", "legend.fontsize"), 0.85 * size),
            "lines.linewidth": size / 6.5,
            "lines.markersize": size / 2.6,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "legend.frameon": False,
            "text.parse_math": False,  # A dollar sign in a user's text is not mathematics.
            "svg.hashsalt": "regexp",
            "pdf.fonttype": self.pdf_font_type,
        }


STYLES: dict[str, Style] = {
    "slides": Style((4.5, 3.9), 13, dpi=130, shows_title=True, max_inches=20),
    "paper": Style((2.6, 2.25), 7.5, dpi=300, shows_title=False, max_inches=7, pdf_font_type=42),
}
# One panel fills a slide of 1920 by 1080 pixels.
SINGLE_PANEL = Style((12.8, 7.2), 18, dpi=150, shows_title=False, max_inches=13, shape="single")
# On a screen that is 320 pixels wide, the smallest of this text is still over 9 pixels high.
PHONE = Style(
    (4.2, 3.6), 13, dpi=130, shows_title=False, max_inches=5, shows_footer=False, shape="column"
)
