# @package augmentation.rotation
# Turn about the center.
_target_: regexp.augmentations.geometric.Rotation
degrees: 20
keep: 0.0
