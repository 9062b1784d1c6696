# @package probe.curve
# The fitted function, for dataset=sine.
_target_: regexp.probes.curve.Curve
