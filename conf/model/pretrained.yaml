# A network from timm, trained on ImageNet, under a new linear head.
_target_: regexp.models.pretrained.Pretrained
name: mobilenetv3_large_100.ra_in1k
file: null  # its weights, in place of the Hugging Face hub's
size: null  # pixels a side; null: the network's own
freeze: true  # false: fine-tune the backbone too
views: 4  # if frozen: how many augmented views of each image are cached
backbone_lr_scale: 0.1  # if fine-tuned: the backbone's learning rate, as a fraction of the head's
freeze_batch_norm: false  # if fine-tuned: keep batch norm as it was pretrained
