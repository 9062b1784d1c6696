# Fully connected layers.
_target_: regexp.models.perceptron.Perceptron
hidden: [256]
activation: relu  # sigmoid, tanh, gelu or identity
bias: true
batch_norm: none  # before or after the activation
init: fan_in  # naive, xavier or he
init_scale: 1.0
clip: null  # if given, the inputs are squashed smoothly into ±clip
