# @package probe.boundary
# The decision boundary, if the data has two features.
_target_: regexp.probes.boundary.Boundary
refine: 1  # above 1, trace the boundary of two classes on a grid this many times finer
