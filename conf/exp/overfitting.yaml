# @package _global_
defaults:
  - override /dataset: mnist
  - override /model: mlp
  - override /optimizer: adam

dataset: {val_size: 1000, seed: "${seed}"}
optimizer: {lr: 2.0e-3}
trainer: {epochs: 120, batch_size: 100, schedule: steps, milestones: [0.85], evaluations: 1}
probe: {examples: {}}

sweep:
  grid:
    - dataset.train_size=30,100,300,1000,3000
    - seed=range(5)
  arms:
    true_labels: [dataset.label_noise=0]
    random_labels: [dataset.label_noise=1]
    # With all weights at zero no gradient reaches them, so this control learns nothing.
    untrained: [dataset.label_noise=0, dataset.train_size=1000, model.init_scale=0, trainer.epochs=1]
    # Points in the plane show the same thing as a picture, for the page's slider.
    plane: [dataset=fixed_mixture]
  budgets:
    smoke: ["dataset.train_size=32,64"]
    paper:
      - dataset.train_size=30,100,300,1000,3000,10000,30000
      - model.hidden=[1024,1024]
      - trainer={epochs:400,schedule:cosine}
      - optimizer.lr=5e-4
      - seed=range(10)
  when:
    dataset=fixed_mixture:
      - model.hidden=[32,32]
      - optimizer.lr=0.01
      - trainer={epochs:1500,batch_size:null}
      - probe.boundary.refine=4

report:
  order: 1
  chapter: Why regularize
  title: Overfitting
  question: If a network makes no mistakes on its training set, what has it learned?
  summary: >-
    A network with more weights than examples can memorize them, whatever their labels are. What matters is the gap
    between its test error and its training error. More data narrows that gap, and so should a regularizer.
  formula: '$\mathrm{gap} = \text{test error} - \text{training error}$'
  labels: {fixed_mixture: a Gaussian mixture, true_labels: true labels, random_labels: random labels}
  derive:
    - {kind: typical, of: [{arm: plane}]}
  figures:
    overfitting:
      shows: >-
        The training error is zero everywhere, so it says nothing about the test error. That falls with more
        examples if the labels are true, and stays at chance if they are random.
      same_y: true
      width: 1.2
      panels:
        - kind: sweep
          where: {arm: [true_labels, random_labels]}
          each: [arm]
          x: dataset.train_size
          y: [train_error, test_error]
          y_range: [-0.04, 1]
          guides: [{label: chance, value: 0.9}]
  sliders:
    - {title: Points in the plane, key: dataset.train_size, where: {arm: plane}}
  claims:
    - claim: A network can classify all of its training data correctly
      source: 'Slide "Regularization Methods"'
      kind: same
      metric: train_error
      than_value: 0
      of: {arm: true_labels}
      least_effect: 0.005
      control: &untrained {description: a network that learns nothing, of: {arm: untrained}}
    - claim: Its test error is substantially larger than its training error
      source: 'Slide "Regularization Methods"'
      kind: more
      metric: test_error
      than_metric: train_error
      of: {arm: true_labels}
      least_effect: 0.03
      control: *untrained
    - claim: More training examples lower the test error
      source: 'Post "Trained Model Quality"'
      kind: less
      metric: test_error
      where: {arm: true_labels}
      of: {dataset.train_size: max}
      than: {dataset.train_size: min}
      least_effect: 0.05
      control: {description: random labels, where: {arm: random_labels}}
  checks:
    - {claim: The network fits random labels too, kind: at_most, metric: train_error, of: {arm: random_labels}, limit: 0.01}
    - claim: The largest set of random labels teaches nothing about the test set
      kind: at_least
      metric: test_error
      of: {arm: random_labels, dataset.train_size: max}
      limit: 0.85
