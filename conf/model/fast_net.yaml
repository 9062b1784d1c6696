# A frozen whitening layer and three blocks of two convolutions, for +exp=fast_cifar.
_target_: regexp.models.fast_net.FastNet
widths: [64, 256, 256]
