# @package _global_
defaults:
  - override /dataset: playground
  - override /model: mlp
  - override /optimizer: adam

dataset: {shape: spiral, noise: 0.5, train_size: 100, val_size: 100, test_size: 500, seed: "${seed}"}
optimizer: {lr: 0.02}
trainer: {epochs: 1000, batch_size: null, evaluations: 2}
probe: {predictions: {}}

sweep:
  grid:
    - model.hidden=[16,16],[20,20],[24,24],[28,28],[32,32]
    - seed=range(20)
  budgets:
    smoke: ["model.hidden=[12,12],[16,16]"]
    paper: [seed=range(100), dataset.test_size=5000]

report:
  order: 21
  chapter: Other regularizers
  title: Ensembles
  question: Are several overfitted networks better than one?
  summary: >-
    Networks of different widths overfit in different places, so the mean of their probabilities errs less
    than they do. Saying yes only when all agree cuts the false positives, and misses more of the true ones.
  formula: '$p(y \mid x) = \dfrac{1}{K} \sum_{k=1}^{K} p_k(y \mid x)$'
  labels:
    playground: Playground's spiral
    default: one network
    average: mean probability
    unanimous: unanimous vote
    threshold: one network with the vote's misses
    members: networks in the ensemble
    false_positive_rate: false positives
    false_negative_rate: missed positives
  derive:
    - {kind: ensembles, over: model.hidden}
    - {kind: typical, of: [{arm: [average, unanimous], members: max}], than: &single {arm: average, members: 1}}
  figures:
    members:
      title: What an ensemble computes
      shows: >-
        The members' boundaries stray in different places, and their mean has fewer of those excursions. A unanimous
        vote shrinks the region of class 1.
      width: 0.95
      panels:
        - {kind: ensemble_boundary, title: The members disagree, where: {arm: default}, over: model.hidden}
        - {kind: ensemble_boundary, title: Their mean probability, where: {arm: default}, over: model.hidden, rule: average}
        - {kind: ensemble_boundary, title: Class 1 only if all agree, where: {arm: default}, over: model.hidden, rule: unanimous}
    ensemble:
      title: Averaging lowers the error, and unanimity trades one kind for the other
      shows: >-
        Averaging lowers both kinds of mistake a little. A unanimous vote has far fewer false positives, but misses
        so many true ones that its error rises.
      panels:
        - &change
          kind: changes
          title: Test error
          where: {arm: [average, unanimous]}
          than: {arm: default}
          x: members
          x_ticks: [1, 2, 3, 4, 5]
          y: [test_error]
          y_label: change (points)
          label_at: 1
        - {<<: *change, title: False positives, y: [false_positive_rate]}
        - {<<: *change, title: Missed positives, y: [false_negative_rate]}
  claims:
    - claim: An ensemble that says yes only when all of its members do is more accurate than one of them
      source: &post 'The post, "Ensemble of Models"'
      kind: less
      metric: test_error
      of: &vote {arm: unanimous, members: max}
      than: *single
      least_effect: 0.005
      control: {description: one network with a stricter threshold, of: &strict {arm: threshold, members: max}}
      corrected: {claim: An ensemble that averages its members' probabilities is more accurate, of: {arm: average, members: max}}
    # Any veto lowers the false positives, so the fair rival is a network that misses as much.
    - claim: The unanimous vote has fewer false positives than one network that misses as many positives
      source: *post
      kind: less
      metric: false_positive_rate
      of: *vote
      than: *strict
      least_effect: 0.005
      control: {description: a vote of one network, of: {arm: unanimous, members: 1}, than: {arm: threshold, members: 1}}
  checks:
    - {claim: A unanimous vote has fewer false positives than its members, source: *post, kind: less, metric: false_positive_rate, of: *vote, than: *single}
