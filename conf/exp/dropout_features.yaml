# @package _global_
defaults:
  - override /dataset: mnist
  - override /model: autoencoder
  - override /optimizer: sgd

dataset: {train_size: 20000, val_size: 1000, autoencode: true, standardize: false, seed: "${seed}"}
optimizer: {lr: 0.1}
regularizer:
  l2: {lam: 1.0e-3}
trainer: {epochs: 20, batch_size: 100, schedule: one_cycle, evaluations: 1}
probe:
  features: {}
  robustness: {noises: {dropout: {rate: 0.5}}}

sweep:
  grid: [seed=range(3)]
  arms:
    none: []
    dropout: [regularizer.dropout.rate=0.5]
    # This dropout is too faint to matter, and serves as the control.
    faint: [regularizer.dropout.rate=0.001]
  budgets:
    paper: [dataset.train_size=null, trainer.epochs=200, seed=range(10)]

report:
  order: 19
  chapter: Noise and dropout
  title: What an autoencoder's units learn
  question: Does dropout change what single units learn?
  summary: >-
    Without dropout the units work only together, and no filter means much alone. With dropout each
    learns a stroke or a spot, and fewer of them fire for an image. An error is a share of the pixels' variance.
  formula:
    - '$\hat{x} = \sigma(W_2\, \mathrm{ReLU}(W_1 x))$'
    - '$L = \dfrac{1}{2} \Vert \hat{x} - x \Vert^2$'
  labels:
    none: no dropout
    activation_bins: activation
    activation_share: share of activations
    local_share: share of a filter's energy in one small square
    dropout_added_error: error that dropping units adds
    active_share: share of the units that fire
  figures:
    features:
      shows: >-
        Each small square holds the incoming weights of one hidden unit. They look like noise without dropout, and
        like strokes and spots with it.
      width: 1.15
      height: 1.35
      note: The filters are those of the first seed.
      panels:
        - {kind: images, where: &shown {arm: [none, dropout]}, each: [arm], array: filters}
        - {kind: series, title: Hidden activations, where: *shown, x: activation_bins, y: [activation_share], log_y: true}
  claims:
    - &against_none
      claim: With dropout the features are simpler, in that more of a filter's energy lies in one small square
      source: 'Slide "Effect on Features"'
      kind: more
      metric: local_share
      of: {arm: dropout}
      than: {arm: none}
      least_effect: 0.1
      control: {description: a drop rate of 0.001, of: {arm: faint}}
    - <<: *against_none
      claim: Dropout prevents co-adaptation, so that losing half of the units adds less error
      kind: less
      metric: dropout_added_error
    - <<: *against_none
      claim: With dropout the activations are sparser, in that fewer units fire
      kind: less
      metric: active_share
      published:
        metric: mean_activation
        value: 0.7
        than: 2.0
        source: Srivastava et al., 2014
        reading: second_hand
        recipe: their dropout is not inverted, which changes the size of the activations, and they use all of MNIST
