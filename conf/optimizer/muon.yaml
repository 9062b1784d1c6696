# Orthogonalized steps for the hidden layers, and Nesterov SGD for the last layer and the biases.
_target_: regexp.optimizers.muon.Muon
lr: 0.02
momentum: 0.6
rescale: false
head_lr: 0.02
bias_lr: 0.02
other_momentum: 0.85
other_decay: 0.0
