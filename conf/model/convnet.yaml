# A small convolutional net with batch norm.
_target_: regexp.models.convnet.ConvNet
channels: [16, 32, 64, 64, 128, 128]
kernels: [3, 3, 3, 3, 3, 1]
strides: [1, 2, 2, 1, 2, 1]
batch_norm: true
