"""Devices, and ways to take the same training steps on them: eager, as a CUDA graph or compiled."""
