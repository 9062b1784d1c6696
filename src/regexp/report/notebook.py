"""An experiment's table, verdicts and figures as HTML, for a notebook to display."""

import base64
from html import escape

import pandas as pd

from regexp.report.output import Output
from regexp.report.panels.base import evenly
from regexp.report.tables import MAX_SUMMARY_ROWS, summary


def as_html(output: Output) -> str:
    results, outline = output.results, output.outline
    parts = [f"<h4>{escape(results.manifest.name)}</h4>"]
    if outline.ranking:
        parts += [f"<p>{escape(outline.ranking.conclusion(results))}</p>"]
        parts += [_table(outline.ranking.readable(results))]
    else:
        groups = results.groups()
        parts += [_table(summary(results, evenly(groups, MAX_SUMMARY_ROWS), outline.labeler))]
        if len(groups) > MAX_SUMMARY_ROWS:
            parts += [f"<p>These are {MAX_SUMMARY_ROWS} of {len(groups):,} rows.</p>"]
        rows = [(each.verdict, each.claim, each.measured) for each in output.findings]
        if rows and not results.is_smoke:
            parts += [_table(pd.DataFrame(rows, columns=["verdict", "claim", "measured"]))]
    for name, path in zip(output.figure_names, output.figures, strict=True):
        source = f"data:image/png;base64,{base64.b64encode(path.read_bytes()).decode()}"
        parts += [f'<img src="{source}" alt="{escape(name)}" style="max-width: 100%">']
    # These classes keep Jupyter from reading dollar signs in the user's text as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _table(table: pd.DataFrame) -> str:
    return table.to_html(index=False, border=0)
