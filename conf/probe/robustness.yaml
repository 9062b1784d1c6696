# @package probe.robustness
# The error that noise adds at test time.
_target_: regexp.probes.robustness.Robustness
noises: {dropout: {}, weight_noise: {}}
examples: 2000
