# PreAct ResNet-18, as in the mixup paper's code.
_target_: regexp.models.resnet.ResNet
stem: 64
widths: [64, 128, 256, 512]
blocks: 2
final_norm: false
stem_norm: true  # batch norm and ReLU after the first convolution
activated_shortcuts: true  # every shortcut starts after its block's batch norm and ReLU
init: fan_in  # or he
