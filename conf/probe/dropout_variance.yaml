# @package probe.dropout_variance
# The variance that AP2 gives each layer, as a share of the variance over sampled masks.
_target_: regexp.probes.dropout_variance.DropoutVariance
samples: 20
examples: 100
