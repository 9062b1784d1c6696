# @package probe.uncertainty
# Dropout's uncertainty away from the data.
_target_: regexp.probes.uncertainty.Uncertainty
samples: 100
rotated_class: 3
near: null  # for a regression, the largest |x| that counts as near the data
