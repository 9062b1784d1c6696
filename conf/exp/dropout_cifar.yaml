# @package _global_
defaults:
  - override /dataset: cifar10
  - override /model: convnet
  - override /optimizer: sgd

dataset: {train_size: 5000, val_size: 5000}
model: {channels: [32, 48, 64, 96, 96], kernels: [3, 3, 3, 3, 1], strides: [2, 1, 2, 2, 1]}
optimizer: {lr: 0.2, nesterov: true}
trainer: {epochs: 32, batch_size: 100, schedule: one_cycle, evaluations: 11}
probe: {analytic: {}}

sweep:
  grid: [seed=range(3)]
  arms:
    none: []
    dropout: [regularizer.dropout.rate=0.2]
    analytic: [regularizer.analytic_dropout.rate=0.2]
  budgets:
    paper:
      - model=all_cnn
      - augmentation=[crop,flip]
      - augmentation.crop.pad=2
      - dataset.train_size=null
      - optimizer.lr=0.005
      - trainer={epochs:1200,batch_size:32,schedule:cosine,evaluations:60,compile:true}
    gpu:
      - optimizer.lr=0.04
      - trainer={epochs:80,batch_size:120,schedule:one_cycle,evaluations:10}

report:
  order: 18
  title: Dropout on CIFAR-10
  summary: >-
    Without dropout the validation loss turns and climbs; dropout fits more slowly and generalizes better.
    The curves use weight scaling, under which a net trained with analytic dropout (AP2) is overconfident: it must be tested with AP2.
  formula: a = W(x ⊙ Z) / p,  Z ~ Bernoulli(p),  p = 1 − rate
  labels: {none: no dropout, analytic: analytic dropout (AP2), val_analytic_loss: validation loss with AP2}
  figures:
    dropout:
      panels:
        - {kind: curves, title: Training loss, y: [train_loss]}
        - {kind: curves, title: Validation loss, y: [val_loss], log_y: true}
        - {kind: curves, title: Validation accuracy, y: [val_accuracy]}
    tested:
      title: The same nets, tested with AP2
      panels:
        - {kind: sweep, x: arm, y: [val_analytic_loss]}
  claims:
    - claim: Dropout lowers the validation loss
      kind: less
      metric: val_loss
      of: {arm: dropout}
      than: {arm: none}
      published: test loss 0.434 with dropout, at full size (Shekhovtsov and Flach, 2019)
    - claim: Dropout raises the validation accuracy
      kind: more
      metric: val_accuracy
      of: {arm: dropout}
      than: {arm: none}
      published: test accuracy 93.8% with dropout, at full size (Shekhovtsov and Flach, 2019)
    - claim: Dropout fits the training set more slowly
      kind: more
      metric: train_loss
      of: {arm: dropout}
      than: {arm: none}
    - claim: Trained and tested with AP2, analytic dropout lowers the validation loss too
      kind: less
      metric: val_analytic_loss
      of: {arm: analytic}
      than: {arm: none}
      published: test loss 0.363, accuracy 94.0%, at full size (Shekhovtsov and Flach, 2019)
    - claim: Analytic dropout fits the training set sooner than sampled dropout
      kind: less
      metric: train_loss
      of: {arm: analytic}
      than: {arm: dropout}
