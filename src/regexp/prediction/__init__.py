"""Trained models in use: on new examples, and as files to take away."""
