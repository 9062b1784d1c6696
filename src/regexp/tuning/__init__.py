"""Tune each regularizer with the same effort, test each, and deliver the best."""
