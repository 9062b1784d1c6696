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
    - seed=range(5)
  arms:
    scratch:
      - model=convnet
      - augmentation=[crop,flip]
      - trainer.steps=600
    frozen: []
    fine_tuned: [model.freeze=false, model.freeze_batch_norm=true, augmentation=flip]
    # These two serve as controls: labels that teach nothing, and a decay too faint to matter.
    random_labels: [dataset.label_noise=1]
    faint: [regularizer.l2.lam=1e-7]
  budgets:
    smoke: ["dataset.train_size=10,20", model.size=16]
    paper:
      - dataset.train_size=20,50,150,500,2000
      - model.size=224
      - trainer.steps=1000
      - seed=range(10)

report:
  order: 24
  chapter: Other regularizers
  title: Transfer learning
  question: How much does a pretrained network help when there are few images?
  summary: >-
    A network that has learned ImageNet already has features that tell animals apart, so a few images are enough
    to fit a new last layer on them. Changing the features themselves pays only with more images.
  formula: '$\min_{v}\ \dfrac{1}{n} \sum_{i=1}^{n} \ell\,(v^\top \phi_{w_0}(x_i), y_i)$'
  labels: {scratch: from scratch, fine_tuned: fine-tuned, random_labels: random labels, cifar100: five classes of CIFAR-100}
  figures:
    transfer:
      title: Five kinds of large carnivore
      shows: >-
        A frozen backbone needs far fewer images than a network from scratch for the same error. Fine-tuning
        overtakes it as the images grow in number.
      width: 1.7
      note: The network from scratch is a small convnet. The pretrained one is MobileNetV3.
      panels:
        - kind: sweep
          where: {arm: [scratch, frozen, fine_tuned]}
          x: dataset.train_size
          y: [test_error]
          guides: [{label: chance, value: 0.8}]
  claims:
    - &helps
      claim: With few images, a frozen pretrained backbone has a lower test error than a network from scratch
      source: Kornblith et al., 2019
      kind: less
      metric: test_error
      where: {dataset.train_size: min}
      of: {arm: frozen}
      than: {arm: scratch}
      least_effect: 0.03
      control: {description: random labels, of: {arm: random_labels}}
    - <<: *helps
      claim: With many images, a fine-tuned backbone has a lower test error than a network from scratch
      where: {dataset.train_size: max}
      of: {arm: fine_tuned}
    - <<: *helps
      claim: With many images, fine-tuning has a lower test error than a frozen backbone
      where: {dataset.train_size: max}
      of: {arm: fine_tuned}
      than: {arm: frozen}
      least_effect: 0.01
      control: {description: a frozen backbone with a faint decay, of: {arm: faint}}
    - <<: *helps
      claim: With few images, fine-tuning has a lower test error than a frozen backbone
      source: Common practice, which Kornblith et al., 2019, call into doubt
      of: {arm: fine_tuned}
      than: {arm: frozen}
      least_effect: 0.01
      control: {description: a frozen backbone with a faint decay, of: {arm: faint}}
