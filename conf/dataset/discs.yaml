# Two classes in discs on opposite sides of the origin. Generated.
_target_: regexp.datasets.discs.Discs
center: [2.2, 0.95]
train_size: 60
val_size: 30
label_noise: 0.0
seed: 0
