"""Tables and verdicts in the terminal."""

import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

VERDICT_STYLES = {"reproduced": "green", "contradicted": "red", "inconclusive": "yellow"}


def console() -> Console:
    """Users' text is never read as markup, and a path or a command is never broken."""
    width = None if sys.stdout.isatty() else 200
    return Console(markup=False, highlight=False, emoji=False, width=width)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in headings:
        table.add_column(Text(heading), overflow="fold")
    for row in rows:
        table.add_row(*(Text(str(cell), VERDICT_STYLES.get(str(cell), "")) for cell in row))
    console().print(table)


def print_rows(headings: list[str], rows: list[list[str]], total: int) -> None:
    """Prints a table, and says so if it is a part of one with `total` rows."""
    print_table(headings, rows)
    if len(rows) < total:
        print(f"These are {len(rows)} of {total:,} rows.")
