# @package regularizer.sam
# Sharpness-aware minimization: the gradient is taken a distance rho uphill.
_target_: regexp.regularizers.sam.SAM
rho: 0.05
