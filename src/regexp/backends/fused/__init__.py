"""The forward and backward pass of small dense networks, as one kernel that Numba compiles."""
