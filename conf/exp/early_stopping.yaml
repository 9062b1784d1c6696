# @package _global_
defaults:
  - override /dataset: fixed_mixture
  - override /model: mlp
  - override /optimizer: adam

dataset: {train_size: 100, val_size: 100, seed: "${seed}"}
model: {hidden: [64, 64]}
optimizer: {lr: 2.0e-3}
trainer: {epochs: 600, batch_size: null, evaluations: 120}

sweep:
  grid: [seed=range(24)]
  arms:
    none: []
    early_stopping: [regularizer.early_stopping.patience=40]
    # A network with two hidden units cannot overfit, so stopping it early should gain nothing.
    small: ["model.hidden=[2]", optimizer.lr=0.02, trainer.evaluations=10]
    small_stopped: ["model.hidden=[2]", optimizer.lr=0.02, regularizer.early_stopping.patience=40]
    # These runs are the first one, cut off at earlier epochs for the page's slider.
    cut_off: ["trainer.epochs=3,10,25,60,150,300,600", trainer.evaluations=1, probe.boundary.refine=4]
  budgets:
    paper: [seed=range(100)]

report:
  order: 20
  chapter: Other regularizers
  title: Early stopping
  question: Can a network train for too long?
  summary: >-
    A network learns the broad shape of the data first, and its noise later. Early stopping watches the validation loss,
    and goes back to the weights of the epoch where that was least.
  formula:
    - '$w^* = w_t$'
    - '$t = \underset{t}{\operatorname{argmin}}\ L_{\mathrm{val}}(w_t)$'
  labels:
    fixed_mixture: a Gaussian mixture
    none: the last epoch
    early_stopping: early stopping
    small: two units
    small_stopped: two units, early stopping
  derive:
    - {kind: typical, of: [{arm: [none, early_stopping]}]}
  figures:
    early_stopping:
      shows: >-
        After the best epoch, the training loss keeps falling while the validation loss climbs. By the last epoch
        the boundary has grown islands around single points.
      width: 1.05
      height: 1.05
      panels:
        - {kind: curves, title: Learning curves, where: {arm: none}, y: [train_loss, val_loss], log_x: true, y_range: [0, null], mark_best_of: early_stopping}
        - {kind: boundary, title: The best epoch, where: {arm: early_stopping}, ticks: false}
        - {kind: boundary, title: The last epoch, where: {arm: none}, ticks: false}
  sliders:
    - {key: trainer.epochs, where: {arm: cut_off}, start: 60}
  claims:
    # The validation loss is least at the best epoch by construction, so the test loss stands in.
    - claim: After some epochs the loss on unseen data turns and grows
      source: &post 'The post, "Early Stopping"'
      kind: less
      metric: test_loss
      of: {arm: early_stopping}
      than: {arm: none}
      ratio: true
      least_effect: 1.1
      control: &small {description: a network too small to overfit, of: {arm: small_stopped}, than: {arm: small}}
    - claim: Stopping at the turn regularizes, and lowers the test error
      source: *post
      kind: less
      metric: test_error
      of: {arm: early_stopping}
      than: {arm: none}
      least_effect: 0.01
      control: *small
  checks:
    - {claim: The training loss keeps falling after the best epoch, kind: less, metric: train_loss, of: {arm: none}, than: {arm: early_stopping}}
