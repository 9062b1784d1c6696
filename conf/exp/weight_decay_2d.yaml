# @package _global_
defaults:
  - override /dataset: fixed_mixture
  - override /model: mlp
  - override /optimizer: bfgs

dataset: {seed: "${seed}"}
model: {hidden: [10], activation: sigmoid, init: naive, init_scale: 0.7}
# The book minimizes summed loss + 0.02 Σw², biases included. For 200 points that is lam = 2e-4.
regularizer:
  l2: {lam: 2.0e-4, biases: true}
trainer: {epochs: 500, batch_size: null, evaluations: 5}
probe: {weights: {}, boundary: {refine: 4}, cross_validation: {folds: null}}

sweep:
  grid:
    - regularizer.l2.lam=0,1e-6,2e-5,2e-4,1e-3,3e-3,1e-2
    - seed=range(12)
  budgets:
    smoke: [trainer.epochs=30, probe.boundary.refine=1]
    paper: [dataset=esl, seed=range(200)]
  when:
    dataset=fixed_mixture: [probe.cross_validation.folds=5]
    dataset=mixture: [probe.cross_validation.folds=5]
    dataset=esl: [dataset.seed=0, trainer.epochs=1000]

report:
  order: 3
  chapter: Penalties on the weights
  is_headline: true
  title: Weight decay smooths the boundary
  question: Does a penalty on the weights make a network's decision boundary simpler?
  summary: >-
    Ten sigmoid units with no decay bend the boundary around single points. With decay the training
    error rises, and the boundary and the test error come closer to Bayes's. On generated data,
    five-fold cross-validation picks λ for each draw; on the book's points, λ is the book's.
  formula: '$\dfrac{1}{n} \sum_{i=1}^{n} \ell\,(f_w(x_i), y_i) + \dfrac{\lambda}{2} \Vert w \Vert^2$'
  labels:
    fixed_mixture: a Gaussian mixture
    default: sweep
    picked_by=cv_loss: by cross-validation
    tuned: tuned λ
    regularizer.l2.lam=0.0: no decay
    boundary_length: length of the boundary
    nonlinear_share: nonlinear part of the logit
  derive:
    - {kind: tuned, arm: tuned, over: regularizer.l2.lam, by: cv_loss, otherwise: 2.0e-4}
    - {kind: typical, of: [&none {regularizer.l2.lam: 0}, &tuned {arm: tuned}]}
  figures:
    boundary:
      shows: >-
        Without decay the boundary grows spikes to reach single training points. With decay it follows the dashed
        Bayes boundary, which is the best possible one.
      single_panels: true
      width: 1.3
      height: 1.35
      panels:
        - {kind: boundary, title: No weight decay, where: *none, ticks: false}
        - {kind: boundary, title: Weight decay, where: *tuned, each: [regularizer.l2.lam, picked_by], summed_decay: true, ticks: false}
    boundaries:
      title: From overfitting to underfitting
      shows: >-
        As λ grows, the boundary first loses its spikes and then its bends, until it is nearly a straight line.
      columns: 2
      width: 1.2
      height: 0.85
      panels:
        - {kind: boundary, where: {arm: default}, each: [regularizer.l2.lam], max_copies: 4, ticks: false}
    error:
      title: Error and smoothness against the strength of decay
      shows: >-
        The training error rises with λ, while the test error first falls toward the Bayes error and then rises. The
        boundary gets shorter.
      width: 1.25
      height: 1.1
      panels:
        - kind: sweep
          where: {arm: default}
          x: regularizer.l2.lam
          y: [train_error, test_error]
          guides: [{label: Bayes error, metric: bayes_error, at: 0}]
        - {kind: sweep, where: {arm: default}, x: regularizer.l2.lam, y: [boundary_length], y_range: [0, 5], y_label: length of the boundary (picture widths)}
  sliders:
    - {key: regularizer.l2.lam}
  claims:
    - claim: Weight decay lowers the test error
      source: &example 'Slide "L2 Regularization: Simulated Data Example"'
      kind: less
      metric: test_error
      of: *tuned
      than: *none
      least_effect: 0.01
      control: &too_weak {description: a decay too weak to act, of: {regularizer.l2.lam: 1.0e-6}}
      published:
        - &book {of: &as_in_book {regularizer.l2.lam: 2.0e-4}, value: 0.223, than: 0.259, source: "Hastie, Tibshirani and Friedman, Figure 11.4", reading: recalled, recipe: "theirs is one initialization on the book's points; both use λ = 2×10⁻⁴"}
        - &nnet {of: *as_in_book, value: 0.234, than: 0.273, source: "R's nnet 7.3.18", recipe: "theirs is the median of 200 initializations on the book's points; both use λ = 2×10⁻⁴"}
    - claim: Weight decay raises the training error
      source: *example
      kind: more
      metric: train_error
      of: *tuned
      than: *none
      least_effect: 0.01
      control: *too_weak
      published: [{<<: *book, value: 0.16, than: 0.1}, {<<: *nnet, value: 0.135, than: 0.12}]
    - claim: Small weights make a sigmoid network close to linear
      source: &l2 'Slide "L2 Regularization"'
      kind: less
      metric: nonlinear_share
      of: {regularizer.l2.lam: 1.0e-2}
      than_value: 0.1
      least_effect: 0
      control: *too_weak
    - claim: Small weights make the boundary smoother, and so shorter
      source: *l2
      kind: less
      metric: boundary_length
      of: *tuned
      than: *none
      ratio: true
      least_effect: 1.2
      control: *too_weak
