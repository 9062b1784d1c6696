# @package augmentation.flip
# Mirror left and right.
_target_: regexp.augmentations.geometric.Flip
rate: 0.5
alternate: false
keep: 0.0
