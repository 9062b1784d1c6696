"""A table as CSV, Markdown and LaTeX. Whatever a cell's text holds, it stays text."""

import re

import pandas as pd

from regexp.report.latex import latex_text


def as_csv(table: pd.DataFrame) -> str:
    """Writes CSV, with a quote before any text that a spreadsheet would run as a formula."""

    def inert(cell: object) -> object:
        is_formula = isinstance(cell, str) and re.match(r"[=@\t\r]|[+-](?![\d.])", cell)
        return f"'{cell}" if is_formula else cell

    texts = [name for name in table if not pd.api.types.is_numeric_dtype(table[name])]
    risky = [
        name for name in texts if any(inert(c) is not c for c in table[name].unique().tolist())
    ]
    guarded = table.assign(**{str(name): table[name].map(inert) for name in risky})
    return guarded.rename(columns=inert).to_csv(index=False, lineterminator="\n")


def markdown_text(text: object) -> str:
    """Escapes Markdown. Brackets, as around an interval, stay unless they would make a link."""
    return re.sub(r"([\\|<>*_`$&]|(?<=\])[(\[:])", r"\\\1", " ".join(str(text).split()))


def as_markdown(table: pd.DataFrame, caption: str) -> str:
    header, *rows = ([markdown_text(cell) for cell in row] for row in _rows(table))
    lines = [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)]
    return "\n".join([*lines, "", markdown_text(caption), ""])


def as_latex(table: pd.DataFrame, caption: str) -> str:
    """Writes a tabular that needs no package, with the caption as a comment above it."""
    header, *rows = (" & ".join(map(latex_text, row)) + r" \\" for row in _rows(table))
    # The usual gaps between and around the columns would push a table into the margin.
    columns = "@{}" + r"@{\hspace{0.7em}}".join("l" * len(table.columns)) + "@{}"
    lines = [f"% {' '.join(caption.split())}", rf"\begin{{tabular}}{{{columns}}}", r"\hline"]
    return "\n".join([*lines, header, r"\hline", *rows, r"\hline", r"\end{tabular}", ""])


def _rows(table: pd.DataFrame) -> list[list[object]]:
    return [list(table.columns), *table.to_numpy().tolist()]
