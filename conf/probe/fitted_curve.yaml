# @package probe.fitted_curve
# The function that a model has learned from dataset=wave or dataset=polynomial.
_target_: regexp.probes.fitted_curve.FittedCurve
