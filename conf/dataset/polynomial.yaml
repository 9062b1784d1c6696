# y = sin(πx) + noise, with the powers of x as features. Generated.
_target_: regexp.datasets.polynomial.Polynomial
degree: 9
noise: 0.3
train_size: 12
val_size: 12
seed: 0
