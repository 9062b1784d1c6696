# The cubic, with x in [-6, 6] and as many points a unit. Generated.
_target_: regexp.datasets.wide_cubic.WideCubic
train_size: 30
val_size: 20
seed: 0
