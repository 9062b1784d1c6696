# @package _global_
defaults:
  - override /dataset: playground
  - override /model: mlp
  - override /optimizer: adam

dataset: {shape: xor, noise: 0.2, train_size: 100, test_size: 20000, seed: "${seed}"}
model: {hidden: [32], bias: false}
optimizer: {lr: 0.02}
regularizer:
  group_norm: {p: 2, q: 2, lam: 3.0e-2}
trainer: {steps: 1000, batch_size: null, schedule: cosine, evaluations: 1}
probe: {norm_bound: {}, sparsity: {}}

sweep:
  grid: [seed=range(10)]
  arms:
    l2: ["regularizer.group_norm.lam=0,1e-3,1e-2,3e-2", "model.hidden=[8],[32],[128]"]
    group_lasso: [regularizer.group_norm.q=1]
    more_data: ["dataset.train_size=100,1000,10000,100000", trainer.batch_size=1000]
  budgets:
    paper: [seed=range(50), trainer.steps=5000]

report:
  order: 9
  chapter: Penalties on the weights
  title: A bound from the group norm
  question: Does a small norm guarantee a small test error?
  summary: >-
    The bound falls as 1/√N, and with a penalty it does not depend on the width. But even on this easy problem it
    promises an error below 100% only at about 100,000 examples. The slide leaves the constant C open, and
    ours is recalled from the paper. The L₂,₁ penalty removes whole units.
  formula:
    - '$R \leq \hat{R}_\gamma + \dfrac{\psi}{\gamma}\, 2^L H^{(L - 1) \max(1 - 1/p - 1/q,\ 0)}\, C$'
    - '$+ \sqrt{8 \ln(2 / \delta)\, /\, N}$'
  labels:
    l2: L₂,₂ penalty
    more_data: L₂,₂ penalty, in batches
    group_lasso: L₂,₁ penalty
    model.hidden: width
    "[8]": "8"
    "[32]": "32"
    "[128]": "128"
    negligible_unit_share: share of the units near zero
  figures:
    norm_bound:
      title: The bound holds, but says nothing until the data is plentiful
      shows: >-
        The test error is always under the bound, but the bound is far above 100% on small data. With a strong
        penalty, the bounds for the three widths coincide.
      width: 1.3
      height: 1.25
      same_y: true
      note: The bound's constant C is recalled from the paper.
      panels:
        - {kind: bound, title: "More data (width 32, λ = 0.03)", where: {arm: more_data}, x: dataset.train_size}
        - {kind: bound, title: "A stronger penalty (100 examples)", where: {arm: l2}, x: regularizer.group_norm.lam}
    group_sparsity:
      title: The L₂,₁ penalty removes whole units
      shows: >-
        Under the L₂,₂ penalty, nearly every hidden unit keeps some weight. Under L₂,₁ only a few do.
      panels:
        - {kind: unit_norms, where: {arm: [l2, group_lasso], model.hidden: "[32]", regularizer.group_norm.lam: 3.0e-2}}
  claims:
    - claim: With q ≤ p / (p − 1), a penalized network 4 times as wide has the same bound
      source: &slide 'Slide "Group norm, generalization bounds"'
      kind: same
      metric: bound
      ratio: true
      least_effect: 1.05
      where: {arm: l2, regularizer.group_norm.lam: 3.0e-2}
      of: {model.hidden: "[128]"}
      than: {model.hidden: "[32]"}
      control: {description: no penalty, where: {arm: l2, regularizer.group_norm.lam: 0}}
    - claim: The L₂,₁ penalty removes whole units
      source: *slide
      kind: more
      metric: negligible_unit_share
      of: {arm: group_lasso}
      than: {arm: l2, model.hidden: "[32]", regularizer.group_norm.lam: 0}
      least_effect: 0.25
      control: {description: "the L₂,₂ penalty at the same λ", of: {arm: l2, model.hidden: "[32]", regularizer.group_norm.lam: 3.0e-2}}
  checks:
    - {claim: "With 100,000 examples the bound is below 100%, so that it could fail", kind: at_most, metric: bound, of: &most {arm: more_data, dataset.train_size: max}, limit: 1}
    - {claim: It holds there, source: *slide, kind: at_least, metric: bound, of: *most, limit: test_error}
    - {claim: "It is loose, at more than 10 times the test error", kind: more, metric: bound, of: *most, than_metric: test_error, ratio: true, least_effect: 10}
