"""The files of an experiment's figures, in each style and format, and their names."""

import json
from collections.abc import Iterator
from dataclasses import replace

from regexp.analysis.results import Results
from regexp.report.figures import Figure
from regexp.report.folder import FigureOptions
from regexp.report.layout import Layout, Picture
from regexp.report.outline import Outline, default_figures
from regexp.report.style import PHONE, SINGLE_PANEL, STYLES

FOR_THE_PAGE = "page"
"""A format that holds what else the page needs of a figure, such as its layout for a phone."""


def file_name(figure: str, style: str, ending: str) -> str:
    name = f"{figure}.{ending}" if style == "slides" else f"{figure}.{style}.{ending}"
    return f".{name}" if ending == FOR_THE_PAGE else name  # It is of no use to people, so it hides.


def figure_files(results: Results, outline: Outline, options: FigureOptions) -> dict[str, bytes]:
    title, files = outline.title or results.manifest.name, dict[str, bytes]()
    for name, figure in _figures_of(results, outline).items():
        if layout := figure.layout(results, outline.labeler, title):
            files |= dict(_files(name, figure, layout, results, options))
    return files


def _figures_of(results: Results, outline: Outline) -> dict[str, Figure]:
    figures = outline.figures
    panels = [panel for figure in figures.values() for panel in figure.panels]
    # Overrides may have replaced the very runs that a panel is about.
    may_lack = results.manifest.is_trial and not outline.ranking
    if not panels or (may_lack and not all(p.copies(results, outline.labeler) for p in panels)):
        return figures | {n: f for n, f in default_figures(results).items() if n not in figures}
    return figures


def _files(
    name: str, figure: Figure, layout: Layout, results: Results, options: FigureOptions
) -> Iterator[tuple[str, bytes]]:
    formats = [ending for ending in options.formats if ending != FOR_THE_PAGE]
    for style, footer in options.footers.items():
        picture = layout.render(replace(STYLES[style], shows_footer=footer), formats)
        yield from ((file_name(name, style, ending), f) for ending, f in picture.files.items())
        if FOR_THE_PAGE in options.formats:
            yield file_name(name, style, FOR_THE_PAGE), _for_the_page(layout, picture)
    if "slides" in options.footers:
        single = replace(SINGLE_PANEL, shows_footer=options.footers["slides"])
        for number, panel in enumerate(figure.layouts_of_panels(layout, results), 1):
            for ending, content in panel.render(single, formats).files.items():
                yield f"{name}.panel{number}.{ending}", content


def _for_the_page(layout: Layout, wide: Picture) -> bytes:
    narrow = layout.render(PHONE, ["svg"])
    described = {
        "inches": wide.inches,
        "body": wide.body,
        "narrow_inches": narrow.inches,
        "narrow_svg": narrow.files["svg"].decode(),
        "footer": layout.footer,
        "description": wide.description,
        "has_images": wide.has_images,
    }
    return json.dumps(described).encode()
