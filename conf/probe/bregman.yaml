# @package probe.bregman
# Bregman divergences of the weights from their initialization.
_target_: regexp.probes.bregman.Bregman
qs: [1.1, 2, 3, 10]
