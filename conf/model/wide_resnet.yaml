# WideResNet-28-10.
_target_: regexp.models.resnet.ResNet
stem: 16
widths: [160, 320, 640]
blocks: 4
final_norm: true
stem_norm: false
activated_shortcuts: false
init: he  # or fan_in
