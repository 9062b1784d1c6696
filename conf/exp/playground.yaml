# @package _global_
defaults:
  - override /dataset: playground
  - override /model: mlp
  - override /optimizer: adam

dataset:
  shape: circle
  noise: 0.25
  features: [x1, x2, x1_squared, x2_squared, x1_x2, sin_x1, sin_x2]
  seed: ${seed}
model: {hidden: [6, 4], activation: tanh, init: xavier}
optimizer: {lr: 0.02}
trainer: {epochs: 1500, batch_size: null, schedule: cosine, evaluations: 3}
probe: {weights: {}}

sweep:
  grid: [seed=range(20)]
  arms:
    none: [probe.boundary.refine=4]
    l2: ["regularizer.l2.lam=1e-4,3e-4,1e-3,3e-3,1e-2,3e-2,0.1"]
    l1: ["regularizer.l1.lam=1e-4,3e-4,1e-3,3e-3,1e-2,3e-2,0.1"]
  budgets:
    paper: [seed=range(50), trainer.epochs=10000]

report:
  order: 7
  chapter: Penalties on the weights
  title: L2 shrinks weights, L1 removes them
  question: What do L1 and L2 do to the connections of a network?
  summary: >-
    Two of the seven features, x₁² and x₂², are all that a circle needs. L2 thins every edge of the
    network; L1 cuts most of them, and some of the useless features with them.
  formula:
    - '$L(w) + \dfrac{\lambda}{2} \Vert w \Vert_2^2$'
    - '$L(w) + \lambda\, \Vert w \Vert_1$'
  labels:
    none: no penalty
    near_zero_share: weights near zero
    features_used: features in use
    x1: x₁
    x2: x₂
    x1_squared: x₁²
    x2_squared: x₂²
    x1_x2: x₁x₂
    sin_x1: sin x₁
    sin_x2: sin x₂
  derive:
    - {kind: typical, of: [{arm: none}, {arm: l2, regularizer.l2.lam: 0.03}, {arm: l1, regularizer.l1.lam: 0.03}]}
  figures:
    playground:
      shows: >-
        Both penalties give a round boundary. L2 gets there with many thin edges, and L1 with a few edges through a
        single unit in each layer.
      columns: 3
      panels:
        - {kind: boundary, title: No penalty, where: {arm: none}, ticks: false}
        - {kind: boundary, title: L2, where: &strong_l2 {arm: l2, regularizer.l2.lam: 0.03}, each: [regularizer.l2.lam], ticks: false}
        - {kind: boundary, title: L1, where: &strong_l1 {arm: l1, regularizer.l1.lam: 0.03}, each: [regularizer.l1.lam], ticks: false}
        - {kind: network, title: The weights with no penalty, where: {arm: none}}
        - {kind: network, title: The weights with L2, where: *strong_l2}
        - {kind: network, title: The weights with L1, where: *strong_l1}
  sliders:
    - {title: L2, key: regularizer.l2.lam, where: {arm: l2}, start: 0.03}
    - {title: L1, key: regularizer.l1.lam, where: {arm: l1}, start: 0.03}
  claims:
    - claim: L1 makes most of a network's weights zero
      source: 'Slide "Example: L1 Regularization"'
      kind: more
      metric: near_zero_share
      of: *strong_l1
      than_value: 0.5
      least_effect: 0
      control: &with_l2 {description: L2 of the same strength, of: *strong_l2}
    # Five of the seven features are useless, so most of them are gone if fewer than 4.5 are left.
    - claim: L1 filters features, and the network ignores most of the useless ones
      source: 'The post, "L1-regularization"'
      kind: less
      metric: features_used
      of: *strong_l1
      than_value: 4.5
      least_effect: 0
      control: *with_l2
    - claim: L2 makes the norm of the weights smaller
      source: &post_l2 'The post, "L2-regularization"'
      kind: less
      metric: weight_norm
      of: *strong_l2
      than: {arm: none}
      ratio: true
      least_effect: 1.5
      control: {description: a penalty too weak to act, of: {arm: l2, regularizer.l2.lam: min}}
    - claim: L2 only makes weights small, and keeps every feature in use
      source: *post_l2
      kind: same
      metric: features_used
      of: *strong_l2
      than_value: 7
      least_effect: 0.5
      control: {description: L1 of the same strength, of: *strong_l1}
  checks:
    - {claim: Every sparse network still learns the circle, kind: at_most, metric: test_error, of: *strong_l1, limit: 0.2}
