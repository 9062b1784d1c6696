# @package probe.inference
# Dropout at test time: weight scaling, sampling and AP2.
_target_: regexp.probes.inference.Inference
samples: 100
examples: 2000
variants: false  # also measure the common misreadings of dropout
