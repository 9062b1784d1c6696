"""One legend under a figure where that is unambiguous, and otherwise legends in its panels."""

import math
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.legend import Legend

PROBABILITY = "probability"
"""The id of a panel's shading, by which the figure finds it."""


def add_color_bar(figure: "Figure", underneath: bool) -> None:
    """Adds one color bar for all the panels that are shaded by a class's probability."""
    shaded = [
        each for axes in figure.axes for each in axes.collections if each.get_gid() == PROBABILITY
    ]
    if shaded:
        figure.colorbar(
            shaded[0],
            ax=[each.axes for each in shaded],  # type: ignore[misc]
            label="p(class 1 | x)",
            location="bottom" if underneath else "right",
            ticks=[0, 0.5, 1],
            pad=0.015,
            aspect=25,
        )


def add_legends(figure: "Figure", letters: int, outside: bool) -> tuple["Legend | None", int]:
    """Adds the legends to a figure that is `letters` wide.

    It returns the legend that several panels share, which is yet to be placed, and its number of
    rows. With `outside`, the panels are too small to hold a legend, and it stands under each.
    """
    entries = {axes: found for axes in figure.axes if (found := _entries(axes))}
    # A picture fills its panel, and has no frame. Its legend is always the shared one.
    pictures = [axes for axes in entries if not (axes.get_frame_on() and axes.axison)]
    plots = {axes: own for axes, own in entries.items() if axes not in pictures}
    keys = [{(label, _look(artist)) for label, artist in own.items()} for own in plots.values()]
    fullest = max(keys, key=len, default=set())
    one_serves_all = not pictures and 2 * len(plots) > len(figure.axes)
    if one_serves_all and all(key <= fullest for key in keys):
        return _shared(figure, list(plots.values()), letters)
    for index, (axes, own) in enumerate(plots.items()):
        if keys[index] in keys[:index]:
            continue
        if outside:
            place = {"bbox_to_anchor": (1, -0.27), "ncols": _columns(own, letters - 10)}
            axes.legend(own.values(), own.keys(), loc="upper right", borderaxespad=0, **place)
        else:
            axes.legend(own.values(), own.keys(), frameon=True, edgecolor="0.85", framealpha=0.9)
    return _shared(figure, [entries[axes] for axes in pictures], letters)


def _shared(
    figure: "Figure", entries: list[dict[str, Any]], letters: int
) -> tuple["Legend | None", int]:
    shared = {label: artist for own in entries for label, artist in own.items()}
    if not shared:
        return None, 0
    columns = _columns(shared, letters)
    legend = figure.legend(
        shared.values(),
        shared.keys(),
        loc="lower center",
        borderaxespad=0,
        ncols=columns,
        columnspacing=1.2,
    )
    return legend, math.ceil(len(shared) / columns)


def _columns(labels: Collection[str], letters: int) -> int:
    fits_in_a_row = sum(len(label) + 5 for label in labels) <= 1.25 * letters
    return len(labels) if fits_in_a_row else max(1, letters // (max(map(len, labels)) + 2))


def _entries(axes: "Axes") -> dict[str, Any]:
    """Find the labeled artists. Unlike matplotlib, keep a user's label that starts with _."""
    artists: list[Any] = [*axes.lines, *axes.containers]
    labeled = {str(each.get_label() or "_child"): each for each in artists}
    unnamed = ("_child", "_container", "_nolegend")
    return {label: each for label, each in labeled.items() if not label.startswith(unnamed)}


def _look(artist: Any) -> tuple[str, str]:
    if hasattr(artist, "patches"):
        return str(artist.patches[0].get_facecolor()), "bar"
    line = artist.lines[0] if hasattr(artist, "lines") else artist
    return str(line.get_color()), line.get_linestyle()
