# @package probe.analytic
# The validation loss and error with AP2 in place of weight scaling.
_target_: regexp.probes.analytic.Analytic
