# What `regexp extend` trains, in this order. A cell is one seed of one line, with all of its arms.
#
# `minutes` estimates a cell on an H100, until the reference has a measured one. PreAct ResNet-18's comes from its
# measured step, and the larger nets' from that and their count of operations. Dropout's comes from 80 epochs.
- {keys: +exp=mixup_cifar dataset=cifar100 model=preact_resnet18, seeds: [0], minutes: 6}
- {keys: +exp=dropout_cifar, seeds: [0], minutes: 12}
- {keys: +exp=mixup_cifar dataset=cifar10 model=preact_resnet18, seeds: [0, 1, 2], minutes: 6}
- {keys: +exp=mixup_cifar dataset=cifar100 model=preact_resnet18, seeds: [1, 2], minutes: 6}
- {keys: +exp=dropout_cifar, seeds: [1, 2], minutes: 12}
- {keys: +exp=mixup_cifar dataset=cifar10 model=wide_resnet, seeds: [0], minutes: 55}
- {keys: +exp=mixup_cifar dataset=cifar100 model=wide_resnet, seeds: [0], minutes: 55}
- {keys: +exp=mixup_cifar dataset=cifar10 model=densenet, seeds: [0], minutes: 100}
- {keys: +exp=mixup_cifar dataset=cifar100 model=densenet, seeds: [0], minutes: 100}
