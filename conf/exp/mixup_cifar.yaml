# @package _global_
defaults:
  - override /dataset: cifar10
  - override /model: convnet
  - override /optimizer: sgd

dataset: {train_size: 5000, val_size: 2000}
model: {channels: [32, 48, 64, 96, 96], kernels: [3, 3, 3, 3, 1], strides: [2, 1, 2, 2, 1]}
optimizer: {lr: 0.2}
augmentation: {crop: {pad: 2}, flip: {}}
trainer: {epochs: 64, batch_size: 100, schedule: one_cycle, evaluations: 4}
probe: {calibration: {}}

sweep:
  grid: [seed=range(3)]
  arms:
    erm: [dataset.label_noise=0]
    mixup: [dataset.label_noise=0, augmentation.mixup.alpha=1]
    # With no crop or flip, half the epochs are enough to memorise the wrong labels.
    erm_noisy: [dataset.label_noise=0.2, "augmentation=[]", trainer.epochs=32]
    mixup_noisy: [dataset.label_noise=0.2, "augmentation=[]", trainer.epochs=32, augmentation.mixup.alpha=8]
  budgets:
    paper:
      - arms=[erm,mixup]
      - dataset=cifar10,cifar100
      - model=preact_resnet18,wide_resnet,densenet
      - dataset={train_size:null,val_size:0}
      - augmentation.crop.pad=4
      - augmentation.mixup.per_example=false
      - regularizer=l2
      - regularizer.l2={lam:1e-4,biases:true}
      - optimizer.lr=0.1
      - trainer={epochs:200,batch_size:128,schedule:steps,evaluations:40,compile:true}
      - trainer.warm_up=0.005  # one epoch, which the paper lacks: without it some seeds diverge at once
    gpu: [dataset=cifar10, model=preact_resnet18, seed=0, trainer.evaluations=10]
  when:
    budget=paper model=wide_resnet:
      - trainer.milestones=[0.3,0.6,0.9]

report:
  order: 12
  title: Mixup on CIFAR
  summary: >-
    Training on blends of two images and their labels makes the network less confident: that mends a small net's calibration, and overshoots at full size, where the error falls.
    The full-size recipe adds a warm-up of one epoch to the paper's; the quick budget's arms with 20% random labels use no crop or flip.
  formula: x̃ = λxᵢ + (1 − λ)xⱼ,  ỹ = λyᵢ + (1 − λ)yⱼ,  λ ~ Beta(α, α)
  labels:
    erm: ERM
    erm_noisy: ERM, noisy labels
    mixup_noisy: mixup, noisy labels
    test_loss: test NLL
    convnet: small convnet
    preact_resnet18: PreAct ResNet-18
    wide_resnet: WideResNet-28-10
    densenet: DenseNet-BC-190
  figures:
    mixup:
      panels:
        - {kind: sweep, title: Error, x: arm, y: [test_error]}
        - {kind: sweep, title: Negative log-likelihood, x: arm, y: [test_loss]}
        - {kind: sweep, title: Calibration, x: arm, y: [test_ece]}
  tables:
    mixup:
      rows: [dataset, model, dataset.label_noise]
      columns:
        ERM: {arm: [erm, erm_noisy]}
        mixup: {arm: [mixup, mixup_noisy]}
      metrics: [test_error, test_loss, test_ece]
      source: Zhang et al.
      published:
        - {row: [cifar10, preact_resnet18, 0], values: [5.6, 4.2]}
        - {row: [cifar10, wide_resnet, 0], values: [3.8, 2.7]}
        - {row: [cifar10, densenet, 0], values: [3.7, 2.7]}
        - {row: [cifar100, preact_resnet18, 0], values: [25.6, 21.1]}
        - {row: [cifar100, wide_resnet, 0], values: [19.4, 17.5]}
        - {row: [cifar100, densenet, 0], values: [19.0, 16.8]}
  claims:
    - claim: Mixup lowers the test error
      kind: less
      metric: test_error
      of: {arm: mixup}
      than: {arm: erm}
      published: 4.2% against 5.6% for PreAct ResNet-18 on all of CIFAR-10 (Zhang et al., 2018)
    - {claim: Mixup lowers the test NLL, kind: less, metric: test_loss, of: {arm: mixup}, than: {arm: erm}}
    - {claim: Mixup improves calibration, kind: less, metric: test_ece, of: {arm: mixup}, than: {arm: erm}}
    - claim: With 20% random labels, mixup lowers the test error
      kind: less
      metric: test_error
      of: {arm: mixup_noisy}
      than: {arm: erm_noisy}
      budgets: [smoke, quick]
    - claim: With 20% random labels, mixup lowers the test NLL
      kind: less
      metric: test_loss
      of: {arm: mixup_noisy}
      than: {arm: erm_noisy}
      budgets: [smoke, quick]
