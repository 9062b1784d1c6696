"""Figures, tables and the page, drawn from what the analysis has found."""
