# @package probe.sparsity
# The share of weights and of hidden units that are negligible beside the largest.
_target_: regexp.probes.sparsity.Sparsity
threshold: 0.01
