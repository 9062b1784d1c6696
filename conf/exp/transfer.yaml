# @package _global_
defaults:
  - override /dataset: cifar100
  - override /model: pretrained
  - override /optimizer: adam

# The classes are bear, leopard, lion, tiger and wolf.
dataset: {classes: [3, 42, 43, 88, 97], val_size: 200, seed: "${seed}"}
model: {size: 96}
optimizer: {lr: 2.0e-3}
trainer: {steps: 100, batch_size: 32, schedule: cosine, evaluations: 1}
probe: {examples: {}}

sweep:
  grid:
    - dataset.train_size=20,80,320
    - seed=range(4)
  arms:
    scratch:
      - model=convnet
      - augmentation=[crop,flip]
      - trainer.steps=600
    frozen: []
    fine_tuned: [model.freeze=false, augmentation=flip]
