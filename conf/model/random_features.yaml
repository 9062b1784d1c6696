# A fixed layer of random cosines, under a trained linear layer.
_target_: regexp.models.random_features.RandomFeatures
width: 100
frequency: 8.0
