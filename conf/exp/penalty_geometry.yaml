# @package _global_
defaults:
  - override /dataset: regression
  - override /model: linear
  - override /optimizer: sgd

dataset: {features: 2, weights: [2, 0.6], correlation: 0.6, noise: 0.3, train_size: 200, seed: "${seed}"}
model: {bias: false}
optimizer: {lr: 0.03, momentum: 0.5}
trainer: {epochs: 1500, batch_size: null, precision: fp64, evaluations: 1}
probe: {least_squares: {}, weights: {}, sparsity: {}}

sweep:
  grid: [seed=range(10)]
  arms:
    l2: ["regularizer.l2.lam=0,0.03,0.1,0.25,0.5,1,2,4,10,30"]
    l1: ["regularizer.l1.lam=0,0.25,0.5,0.75,1,1.3,1.7,2.1,3"]
    # These have 30 features and 30 examples. Either 3 of the features matter, or all of them do.
    sparse_l2: [&wide "dataset={features:30,correlation:0,noise:1,train_size:30,val_size:200}", &faster optimizer.lr=0.2, &few "dataset.weights=[2,-1.5,1]", &l2 "regularizer.l2.lam=0.01,0.03,0.1,0.3,1"]
    sparse_l1: [*wide, *faster, *few, &l1 "regularizer.l1.lam=0.01,0.03,0.1,0.3,1"]
    sparse_lp: [*wide, *faster, *few, regularizer.lp.p=0.5, "regularizer.lp.lam=0.01,0.03,0.1,0.3,1"]
    # The group norm with p = q = 1 is the L1 penalty, applied by its gradient sign(w).
    sparse_sign: [*wide, *faster, *few, "regularizer.group_norm={p:1,q:1,lam:0.3}"]
    dense_l2:
      - *wide
      - *faster
      - &all dataset.weights=[0.8,-0.8,0.7,-0.7,0.7,-0.6,0.6,-0.6,0.6,-0.5,0.5,-0.5,0.5,-0.5,0.5,-0.4,0.4,-0.4,0.4,-0.4,0.3,-0.3,0.3,-0.3,0.3,-0.2,0.2,-0.2,0.1,-0.1]
      - *l2
    dense_l1: [*wide, *faster, *all, *l1]
  budgets:
    paper: [seed=range(100)]

report:
  order: 4
  chapter: Penalties on the weights
  title: The geometry of penalties
  question: Why does L1 set weights to zero, when L2 only shrinks them?
  summary: >-
    The penalized solution lies where a contour of the loss touches a ball of the penalty. L2 shrinks most along the
    direction in which the loss is flattest. L1's ball has corners on the axes, so its solutions have exact zeros. That
    lowers the test loss only if few features matter.
  formula:
    - '$\mathrm{L2{:}}\ \ w_i \to \dfrac{s_i}{s_i + \lambda}\, w_i$'
    - '$\mathrm{L1{:}}\ \ w \to \mathrm{sign}(w)\, \max(|w| - t,\, 0)$'
  labels:
    sparse_l2: 3 features matter, L2
    sparse_l1: 3 features matter, L1
    sparse_lp: 3 features matter, p = 0.5
    sparse_sign: 3 features matter, L1 by sign(w)
    dense_l2: all features matter, L2
    dense_l1: all features matter, L1
    negligible_weight_share: weights near zero
    zero_share: share of the weights that are zero
    shrunk_deviation: relative distance from the formula
    closed_form_deviation: relative distance from the closed form
  figures:
    geometry:
      title: The solution lies where a contour of the loss touches the penalty's ball
      shows: >-
        The star is the solution with no penalty, and each arrow is an eigenvector of the Hessian with its curvature
        s. The round ball is touched off the axes, and the diamond at a corner, where one weight is zero.
      width: 1.3
      height: 1.15
      panels:
        - {kind: path, title: L2 shrinks most where the loss is flat, where: {arm: l2}, touch: {regularizer.l2.lam: 1}, eigenvectors: true}
        - {kind: path, title: L1 stops at a corner, where: {arm: l1}, touch: {regularizer.l1.lam: 1.3}}
    balls:
      title: The smaller p, the more the ball ‖w‖ₚ ≤ 1 favors the axes
      shows: >-
        At p = 1 and below, the ball has corners on the axes, which is where a contour is most likely to touch it.
      width: 0.75
      height: 0.75
      panels:
        - {kind: balls, title: p = 0.5, p: [0.5]}
        - {kind: balls, title: p = 1, p: [1]}
        - {kind: balls, title: p = 2, p: [2]}
        - {kind: balls, title: p = ∞, p: [.inf]}
    surface:
      title: The L2 penalty lifts the loss surface and moves its minimum toward zero
      shows: >-
        The penalty adds a bowl around the origin, so the lowest point of the sum lies between the origin and that
        of the loss.
      width: 1.7
      height: 1.3
      panels:
        - {kind: surface, where: {arm: l2, regularizer.l2.lam: 1}}
    sparsity:
      title: Sparse weights generalize better only if few features matter
      shows: >-
        L1 zeroes more and more weights as λ grows. It beats L2 if 3 of the 30 features matter, and loses if all of
        them do.
      note: There are 30 features. Near zero is below 1% of the largest weight.
      panels:
        - {kind: strengths, title: L1 is sparser, where: {arm: [sparse_l2, sparse_l1]}, y: [negligible_weight_share]}
        - {kind: strengths, title: 3 features matter, where: {arm: [sparse_l2, sparse_l1]}, y: [test_loss], y_range: [0, 4]}
        - {kind: strengths, title: All features matter, where: {arm: [dense_l2, dense_l1]}, y: [test_loss], y_range: [0, 4]}
  claims:
    - claim: Adding the L2 penalty to the loss surface moves its minimum toward the origin
      source: 'The post, "L2-regularization"'
      kind: less
      metric: weight_norm
      ratio: true
      least_effect: 1.1
      of: {arm: l2, regularizer.l2.lam: 1}
      than: {arm: l2, regularizer.l2.lam: 0}
      control: {description: a λ far below the curvature of the loss, of: {arm: l2, regularizer.l2.lam: 0.03}}
    - claim: L1 promotes sparsity, so that more weights fall below 1% of the largest
      source: &l1_slide 'Slide "L1 regularization"'
      kind: more
      metric: negligible_weight_share
      of: {arm: sparse_l1, regularizer.l1.lam: 0.3}
      than: {arm: sparse_l2, regularizer.l2.lam: 0.01}
      least_effect: 0.1
      control: {description: a strong L2 penalty, of: {arm: sparse_l2, regularizer.l2.lam: 1}}
    - claim: Steps along sign(w) make weights exactly zero
      source: 'The post, "L1-regularization"'
      kind: more
      metric: zero_share
      of: {arm: sparse_sign}
      than_value: 0
      least_effect: 0.1
      control: {description: the L2 penalty, of: {arm: sparse_l2, regularizer.l2.lam: 0.3}}
      corrected: {claim: Proximal steps do, of: {arm: sparse_l1, regularizer.l1.lam: 0.3}}
    - claim: Sparsity is not wanted for generalization where all features matter, so tuned L2 beats tuned L1
      source: *l1_slide
      kind: less
      metric: test_loss
      ratio: true
      least_effect: 1.05
      of: {arm: dense_l2, regularizer.l2.lam: best}
      than: {arm: dense_l1, regularizer.l1.lam: best}
      control:
        description: data in which 3 of the 30 features matter
        of: {arm: sparse_l2, regularizer.l2.lam: best}
        than: {arm: sparse_l1, regularizer.l1.lam: best}
    - claim: A penalty with p < 1 is sparser still than L1, when both are tuned
      source: 'Slide "Group norm, generalization bounds"'
      kind: more
      metric: negligible_weight_share
      of: {arm: sparse_lp, regularizer.lp.lam: best}
      than: {arm: sparse_l1, regularizer.l1.lam: best}
      least_effect: 0.05
      control: {description: p = 2, of: {arm: sparse_l2, regularizer.l2.lam: best}}
  checks:
    - {claim: L2 shrinks by s / (s + λ) along each eigenvector, source: 'Slide "L2 regularization": its effect', kind: at_most, metric: shrunk_deviation, of: {arm: l2}, limit: 1.0e-6}
    - {claim: "With 30 features, training runs long enough to reach the minimum", kind: at_most, metric: closed_form_deviation, of: {arm: [sparse_l2, dense_l2]}, limit: 0.01}
