# @package regularizer.stochastic_depth
# Residual blocks are dropped at random, the last one with probability rate.
_target_: regexp.regularizers.stochastic_depth.StochasticDepth
rate: 0.2
per_example: true
