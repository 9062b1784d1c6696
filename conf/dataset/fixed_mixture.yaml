# The mixture, with centers that stay in place when the seed changes. Generated.
_target_: regexp.datasets.fixed_mixture.FixedMixture
centers_seed: 8  # the first mixture that is about as hard as the book's: its Bayes error is 0.21
train_size: 200
val_size: 200
label_noise: 0.0
seed: 0
