# @package _global_
defaults:
  - override /dataset: fixed_mixture
  - override /model: mlp
  - override /optimizer: adam

dataset: {train_size: 100, seed: "${seed}"}
model: {hidden: [48, 48]}
optimizer: {lr: 0.01}
regularizer: {dropout: {}}
trainer: {epochs: 1000, batch_size: null, schedule: cosine, evaluations: 1}
probe: {boundary: {refine: 4}}

sweep:
  grid:
    # A rate of 0.001 is too small to matter, and serves as the control.
    - regularizer.dropout.rate=0,0.001,0.1,0.3,0.5,0.7,0.9
    - seed=range(16)
  budgets:
    smoke: ["regularizer.dropout.rate=0,0.5", probe.boundary.refine=1]
    paper: [seed=range(100)]

report:
  order: 14
  chapter: Noise and dropout
  title: Dropout smooths the boundary
  question: What happens to a decision boundary when units drop out at random?
  summary: >-
    At each step, dropout turns off a random part of the hidden units. No unit can then rely on another one, and a
    boundary that needs several of them to enclose a single point does not last.
  formula:
    - '$a = W\, (x \odot Z)\, /\, p$'
    - '$Z \sim \mathrm{Bernoulli}(p)$'
    - '$p = 1 - \mathrm{rate}$'
  labels:
    fixed_mixture: a Gaussian mixture
    regularizer.dropout.rate: drop rate
    regularizer.dropout.rate=0.0: no dropout
  derive:
    - {kind: typical, of: [&none {regularizer.dropout.rate: 0}, &half {regularizer.dropout.rate: 0.5}]}
  figures:
    dropout:
      shows: >-
        Without dropout the boundary makes islands around single points. Dropout removes them, which raises the
        training error and lowers the test error.
      width: 1.05
      height: 1.05
      panels:
        - {kind: boundary, title: No dropout, where: *none, ticks: false}
        - {kind: boundary, title: Dropout, where: *half, each: [regularizer.dropout.rate], ticks: false}
        - kind: sweep
          title: Errors over all draws
          where: {regularizer.dropout.rate: [0, 0.1, 0.3, 0.5, 0.7, 0.9]}
          x: regularizer.dropout.rate
          y: [train_error, test_error]
          guides: [{label: Bayes error, metric: bayes_error, at: 0, below: true}]
  sliders:
    - {key: regularizer.dropout.rate, where: {regularizer.dropout.rate: [0, 0.1, 0.3, 0.5, 0.7, 0.9]}, start: 0.5}
  claims:
    - claim: Dropping half of the hidden units lowers the test error
      source: 'Slide "Injected Noises / Dropout"'
      kind: less
      metric: test_error
      of: *half
      than: *none
      least_effect: 0.01
      control: {description: a rate too small to matter, of: {regularizer.dropout.rate: 0.001}}
