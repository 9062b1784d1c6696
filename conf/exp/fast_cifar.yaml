# @package _global_
defaults:
  - override /dataset: cifar10
  - override /model: fast_net
  - override /optimizer: muon

dataset: {train_size: 5000, val_size: 500, seed: "${seed}"}
model: {widths: [32, 64, 64]}
optimizer: {lr: 0.24, rescale: true, head_lr: 0.02, bias_lr: 100, other_decay: 0.004}
regularizer: {label_smoothing: {epsilon: 0.2}}
augmentation: {crop: {pad: 2, reflect: true}, flip: {alternate: true}}
trainer: {epochs: 8, batch_size: 250, schedule: linear, evaluations: 1}
probe: {views: {}, examples: {}}

sweep:
  grid: [seed=range(3)]
  budgets:
    paper:
      - seed=range(20)
      - dataset={train_size:null,val_size:0,seed:0}
      - model.widths=[64,256,256]
      - trainer={epochs:10,batch_size:2000,compile:true}

report:
  order: 30
  chapter: Beyond the lecture
  title: A fast recipe for CIFAR-10
  question: How quickly can a network learn CIFAR-10?
  summary: >-
    A whitening first layer, identity initialization and Muon learn CIFAR-10 in a few epochs, so that a GPU can sweep
    any regularizer at full size. Averaging six flipped and shifted views of each test image lowers the error further.
  formula:
    - '$W \leftarrow W - \alpha\, U V^{\top}$'
    - '$U S V^{\top} = \text{the gradient''s momentum}$'
  figures:
    errors:
      title: Flips and shifts at test time
      shows: >-
        Each line is one run. It falls from the plain test error to the error of six averaged views.
      width: 2.1
      height: 1.1
      panels:
        - {kind: seeds, y: [test_error, test_views_error], y_label: test error (%)}
  # The recipe is not in the lecture, so it has checks and no findings.
  checks:
    - {claim: Test-time flips and shifts lower the error of every run, kind: at_most, metric: test_views_error, limit: test_error}
    - claim: The recipe averages 94% on the test set
      kind: less
      metric: test_views_error
      than_value: 0.06
      budgets: [gpu, paper]
      published:
        value: 0.06
        source: Jordan, 2024
        recipe: ours has 10 epochs, and no bias in the whitening layer
