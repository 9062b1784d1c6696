# Two classes in discs on opposite sides of the origin. Generated.
_target_: regexp.datasets.discs.Discs
center: [2.0, 1.0]
train_size: 30
val_size: 30
label_noise: 0.0
seed: 0
