# @package probe.nearest_fit
# A linear regression beside the exact fit that is nearest to its initialization.
_target_: regexp.probes.nearest_fit.NearestFit
q: 2.0
