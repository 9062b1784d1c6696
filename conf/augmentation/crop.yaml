# @package augmentation.crop
# Pad with black and crop at random.
_target_: regexp.augmentations.geometric.Crop
pad: 4
reflect: false
keep: 0.0
