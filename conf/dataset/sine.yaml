# y = sin(πx) + noise. Generated.
_target_: regexp.datasets.sine.Sine
noise: 0.2
degree: null  # if given, the features are 1, x, x² and so on, up to this power
train_size: 15
val_size: 15
seed: 0
