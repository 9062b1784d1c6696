# @package probe.fitted_curve
# The function that a model has learned from dataset=wave.
_target_: regexp.probes.fitted_curve.FittedCurve
