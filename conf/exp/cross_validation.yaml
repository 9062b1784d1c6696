# @package _global_
defaults:
  - override /dataset: wave
  - override /model: mlp
  - override /optimizer: bfgs

# There is no validation set: the folds come from the training points.
dataset: {train_size: 30, val_size: 0, test_size: 1000, seed: "${seed}"}
model: {hidden: [20], activation: tanh, init: naive, init_scale: 8}
regularizer: {l2: {biases: true}}
trainer: {epochs: 250, batch_size: null, evaluations: 1}
probe: {cross_validation: {folds: 10}, fitted_curve: {}}

sweep:
  grid:
    - dataset.noise=0.25,0.75
    - regularizer.l2.lam=1e-7,1e-6,1e-5,1e-4,3e-4,1e-3,3e-3,1e-2,3e-2,0.1
    - seed=range(20)
  budgets:
    smoke: ["regularizer.l2.lam=1e-7,1e-3,0.1"]
    paper: [seed=range(100), trainer.epochs=1000]

report:
  order: 1.6
  chapter: Why regularize
  title: Cross-validation picks λ
  question: How do you choose a regularizer's strength without looking at the test set?
  summary: >-
    The training loss prefers the weakest penalties. Ten-fold cross-validation trains on nine tenths
    of the points and scores the rest, and so finds a λ near the one that the test set would have chosen.
    Noisier data needs a larger one.
  formula: '$\lambda^* = \underset{\lambda}{\operatorname{argmin}}\ \dfrac{1}{K} \sum_{k=1}^{K} L_k(w_{\lambda,\, \mathrm{without}\ k})$'
  labels:
    wave: sin(πx) + noise
    default: sweep
    by_training: training loss
    by_folds: cross-validation
    hindsight: hindsight
    picked: the λ picked
    dataset.noise=0.25: little noise (σ = 0.25)
    dataset.noise=0.75: much noise (σ = 0.75)
  derive:
    - {kind: tuned, arm: by_training, over: regularizer.l2.lam, by: train_loss}
    - {kind: tuned, arm: by_folds, over: regularizer.l2.lam, by: cv_loss}
    - {kind: tuned, arm: hindsight, over: regularizer.l2.lam, by: test_loss}
    - {kind: typical, of: [{arm: [by_training, by_folds]}]}
  figures:
    validation_curve:
      shows: >-
        The training loss only rises with λ. The cross-validated loss is least near the λ where the test loss is
        least.
      width: 1.25
      height: 1.15
      panels:
        - {kind: validation_curve, where: {arm: default}, x: regularizer.l2.lam}
    fits:
      title: The fit that cross-validation picks
      shows: >-
        Too weak a penalty follows the noise, and too strong a one misses the curve. The λ that cross-validation
        picks lies between them.
      panels:
        - {kind: fit, title: Too weak, where: {dataset.noise: min, regularizer.l2.lam: min}, each: [regularizer.l2.lam]}
        - {kind: fit, title: Picked, where: {dataset.noise: min, arm: by_folds}, each: [regularizer.l2.lam]}
        - {kind: fit, title: Too strong, where: {dataset.noise: min, regularizer.l2.lam: max}, each: [regularizer.l2.lam]}
    choices:
      title: Three ways to pick λ, over all draws of the data
      shows: >-
        Cross-validation does nearly as well as hindsight, and picks a larger λ for noisier data. The training loss
        picks almost no penalty.
      width: 1.25
      panels:
        - &rules {kind: sweep, where: {arm: [by_training, by_folds, hindsight]}, x: arm, x_label: picked by, y: [picked], geometric: true, log_y: true}
        - {<<: *rules, y: [test_loss]}
  claims:
    - claim: The λ that cross-validation picks lowers the test loss
      source: &setup 'Slide "Parameter Regularization: General Setup"'
      kind: less
      metric: test_loss
      of: {arm: by_folds}
      than: {regularizer.l2.lam: min}
      ratio: true
      least_effect: 1.1
      control: &by_training {description: λ picked by the training loss, of: {arm: by_training}}
    - claim: Its test loss is within a quarter of that of the best λ in hindsight
      source: *setup
      kind: same
      metric: test_loss
      of: {arm: by_folds}
      than: {arm: hindsight}
      ratio: true
      least_effect: 1.25
      control: *by_training
    - claim: λ must be tuned for each data set, since noisier data gets a larger one
      source: *setup
      kind: more
      metric: picked
      of: {arm: by_folds, dataset.noise: max}
      than: {arm: by_folds, dataset.noise: min}
      ratio: true
      least_effect: 2
      control: {description: "the same data, with λ picked in hindsight", of: {arm: hindsight, dataset.noise: min}}
