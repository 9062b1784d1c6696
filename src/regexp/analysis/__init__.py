"""Stored results as tables, with their statistics, verdicts and rankings. It draws nothing."""
