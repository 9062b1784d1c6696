# y = sin(πx) + noise. Generated.
_target_: regexp.datasets.wave.Wave
noise: 0.3
train_size: 20
val_size: 20
seed: 0
