# @package _global_
defaults:
  - override /dataset: mnist
  - override /model: linear
  - override /optimizer: mirror

dataset: {seed: "${seed}"}
# From an initialization near zero, the final weights show what the optimizer did.
model: {init_scale: 0.01}
trainer: {epochs: 400, batch_size: null, schedule: cosine, evaluations: 4}
probe: {bregman: {}}

sweep:
  grid: [seed=range(10)]
  arms:
    # The learning rates bring every q to about the same training loss, 0.01.
    q1: [&digits "dataset={train_size:100,val_size:1000}", &probes "probe=[bregman,sparsity,weights,examples]", &histogram probe.weights.histogram_limit=0.12, "optimizer={q:1.1,lr:0.2}"]
    q2: [*digits, *probes, *histogram, "optimizer={q:2,lr:0.18}"]
    q3: [*digits, *probes, *histogram, "optimizer={q:3,lr:0.02}"]
    q10: [*digits, *probes, *histogram, "optimizer={q:10,lr:8e-12}", trainer.epochs=1500]
    q2_faster: [*digits, *probes, *histogram, "optimizer={q:2,lr:0.36}"]
    untrained: [*digits, *probes, *histogram, optimizer.lr=0, trainer.epochs=1]
    # In a linear regression, a solver can find the exact fit that is nearest to the initialization.
    mirror_fit: [&regression dataset=regression, &sizes "dataset={features:20,train_size:8}", &linear "model={bias:false,init:naive,init_scale:1}", &exact "trainer={epochs:2000,precision:fp64}", &nearest "probe=[nearest_fit]", &cubic probe.nearest_fit.q=3, "optimizer={q:3,lr:0.2}"]
    sgd_fit: [*regression, *sizes, *linear, *exact, *nearest, *cubic, "optimizer={q:2,lr:0.2}"]
    steepest_fit: [*regression, *sizes, *linear, *exact, *nearest, *cubic, optimizer=steepest, "optimizer={p:3,lr:0.02}"]
  budgets:
    paper: [seed=range(100)]

report:
  order: 8
  chapter: Penalties on the weights
  title: Mirror descent stays close to its initialization, in its own norm
  question: If there is no penalty, what chooses among the weights that fit?
  summary: >-
    With no penalty at all, the optimizer chooses among the weights that fit: each mirror descent ends nearest to its
    initialization by its own divergence. With q near 1 it moves a few weights far, and with q = 10 it moves all of them
    a little. The model is a linear classifier of 100 digits, where the slide has a deep network.
  formula:
    - '$\nabla \psi(w) \leftarrow \nabla \psi(w) - \alpha \nabla L(w)$'
    - '$\psi(w) = \sum_i |w_i|^q$'
  labels:
    q1: q = 1.1
    q2: q = 2
    q3: q = 3
    q10: q = 10
    q2_faster: q = 2, twice the learning rate
    mirror_fit: regression, mirror descent
    sgd_fit: regression, gradient descent
    steepest_fit: regression, steepest descent
    bregman_1.1: q = 1.1
    bregman_2: q = 2
    bregman_3: q = 3
    bregman_10: q = 10
    excess_distance_share: distance beyond the least possible
    excess_divergence_share: divergence beyond the least possible
    negligible_weight_share: weights near zero
  figures:
    mirror_descent:
      title: Each mirror descent ends nearest to its initialization by its own divergence
      shows: >-
        In each row of the table, the least value is on the diagonal. All four optimizers fit the training digits,
        and still differ in their test error.
      width: 1.35
      panels:
        - {kind: matrix, title: Divergence from the initialization, where: &four {arm: [q1, q2, q3, q10]}, rows: [bregman_1.1, bregman_2, bregman_3, bregman_10], x_label: trained with, y_label: measured with}
        - {kind: sweep, title: The norms generalize differently, where: *four, x: arm, y: [test_error]}
    mirror_weights:
      title: A q near 1 leaves most weights near zero, and a large q leaves few
      shows: >-
        The histogram of the weights is a spike at zero for q = 1.1, and spreads toward the two ends for q = 10.
      width: 0.8
      height: 0.85
      same_y: true
      panels:
        - {kind: weight_histogram, where: *four}
  claims:
    - claim: Each mirror descent ends nearer to its initialization than the others do, by its own divergence
      source: &slide 'Slide "Implicit regularization by p-norm steepest SGD"'
      kind: less
      ratio: true
      least_effect: 1.1
      comparisons:
        - {name: by q = 1.1, metric: bregman_1.1, of: {arm: q1}, than: {arm: [q2, q3, q10]}}
        - {name: by q = 2, metric: bregman_2, of: {arm: q2}, than: {arm: [q1, q3, q10]}}
        - {name: by q = 3, metric: bregman_3, of: {arm: q3}, than: {arm: [q1, q2, q10]}}
        - {name: by q = 10, metric: bregman_10, of: {arm: q10}, than: {arm: [q1, q2, q3]}}
      control:
        description: SGD by the divergence of q = 3, which is not its own
        comparisons: [{metric: bregman_3, of: {arm: q2}, than: {arm: [q1, q3, q10]}}]
      published:
        - {metric: bregman_1.1, of: {arm: q1}, value: 141, source: the slide}
        - {metric: bregman_2, of: {arm: q2}, value: 562, source: the slide}
        - {metric: bregman_3, of: {arm: q3}, value: 53.5, source: the slide}
        - {metric: bregman_10, of: {arm: q10}, value: 2.72e-8, source: the slide, recipe: "a divergence is a sum over the weights, and the slide has a deep network where we have 7,850 weights"}
    - claim: The slide's proximal step in the p-norm ends at the fit with the least ‖w − w₀‖ₚ (p = 3)
      source: *slide
      kind: same
      metric: excess_distance_share
      of: {arm: steepest_fit}
      than_value: 0
      least_effect: 0.01
      control: {description: plain gradient descent, of: {arm: sgd_fit}}
      corrected:
        claim: Mirror descent ends at the fit with the least Bregman divergence from w₀ (q = 3)
        metric: excess_divergence_share
        of: {arm: mirror_fit}
    - claim: The norm decides the sparsity, and q = 1.1 leaves the most weights below 1% of the largest
      source: *slide
      kind: more
      metric: negligible_weight_share
      of: {arm: q1}
      than: {arm: [q2, q3, q10]}
      least_effect: 0.1
      control: {description: the weights before training, of: {arm: untrained}}
    - claim: The norms generalize differently, so that q = 1.1 has another test error than SGD
      source: *slide
      kind: differs
      metric: test_error
      of: {arm: q1}
      than: {arm: q2}
      least_effect: 0.01
      control: {description: SGD at twice the learning rate, of: {arm: q2_faster}}
  checks:
    - {claim: Every trained classifier fits its training set, kind: at_most, metric: train_error, of: {arm: [q1, q2, q3, q10, q2_faster]}, limit: 0}
    - claim: The four norms reach the same training loss, within a factor of 2
      kind: same
      metric: train_loss
      ratio: true
      least_effect: 2
      comparisons: [{of: {arm: [q1, q3, q10]}, than: {arm: q2}}]
    - {claim: Every regression fits its training set, kind: at_most, metric: train_loss, of: {arm: [mirror_fit, sgd_fit, steepest_fit]}, limit: 1.0e-6}
