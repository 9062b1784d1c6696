# @package augmentation.trivial_augment
# One random transform for each image, at a random strength.
_target_: regexp.augmentations.trivial.TrivialAugment
strength: 1.0
keep: 0.0
