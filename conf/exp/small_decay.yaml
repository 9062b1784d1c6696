# @package _global_
defaults:
  - override /dataset: wave
  - override /model: mlp
  - override /optimizer: bfgs

dataset: {noise: 0, train_size: 6, val_size: 0, test_size: 500, seed: "${seed}"}
model: {hidden: [16], activation: tanh, init: naive}
trainer: {epochs: 1000, batch_size: null, precision: fp64, evaluations: 1}
probe: {weights: {}, fitted_curve: {}}

sweep:
  grid: [seed=range(20)]
  arms:
    # The scale of the initialization decides at which of the many minima training ends.
    small: [&strengths "regularizer.l2.lam=0,1e-5", &scales "model.init_scale=4,6,8", regularizer.l2.biases=true, trainer.epochs=1500]
    line: ["model.hidden=[]", *strengths, *scales, trainer.epochs=50]
    sgd_l2: [&sgd optimizer=sgd, &plain "optimizer={lr:0.1,momentum:0}", &l2 regularizer.l2.lam=0.03]
    sgd_decay: [*sgd, *plain, &decay regularizer.weight_decay.lam=0.03]
    momentum_l2: [*sgd, &momentum "optimizer={lr:0.1,momentum:0.9}", *l2]
    momentum_decay: [*sgd, *momentum, *decay]
    adam_l2: [&adam optimizer=adam, &lr optimizer.lr=0.02, *l2]
    adam_decay: [*adam, *lr, *decay]
    # On noisy data, each of these three arms gives every seed eight settings to choose from.
    one_strength: [&noisy "dataset={noise:0.3,train_size:20,val_size:100}", "regularizer.l2.lam=1e-5,3e-5,1e-4,3e-4,1e-3,3e-3,1e-2,3e-2", &short trainer.epochs=300]
    by_layer: [*noisy, &grid "regularizer.l2.lam=1e-5,1e-4,1e-3,1e-2", *short, "regularizer.l2.layer_scales=[0.1,10],[10,0.1]"]
    layers_alike: [*noisy, *grid, *short, "regularizer.l2.layer_scales=[0.5,0.5],[2,2]"]
  budgets:
    paper: [seed=range(100)]

report:
  order: 5
  chapter: Penalties on the weights
  title: A little weight decay still matters
  question: Can a penalty matter when it is too weak to change the training loss?
  summary: >-
    Many networks pass through these points, and with no penalty the initialization decides among them. A λ as small
    as 10⁻⁵ decides instead, and picks a smooth one. The penalty in the loss and decay of the weights are one method
    under plain SGD, and two with momentum or Adam.
  formula: '$w \leftarrow (1 - \alpha \lambda)\, w - \alpha \nabla L(w)$'
  labels:
    small: network
    sgd_l2: SGD, L2
    momentum_l2: momentum, L2
    adam_l2: Adam, L2
    sgd_decay: SGD, weight decay
    momentum_decay: momentum, weight decay
    adam_decay: Adam, weight decay
    one_strength: one λ
    by_layer: a λ for each layer
    layers_alike: both layers scaled alike
    l2: L2 penalty in the loss
    weight_decay: weight decay
    model.init_scale: initial scale
    distance: relative distance between the weights
  derive:
    - {kind: distance, array: weights, of: {arm: sgd_decay}, to: {arm: sgd_l2}}
    - {kind: distance, array: weights, of: {arm: momentum_decay}, to: {arm: momentum_l2}}
    - {kind: distance, array: weights, of: {arm: adam_decay}, to: {arm: adam_l2}}
    - {kind: distance, array: fitted_curve, of: {arm: small, regularizer.l2.lam: 0}, to: {arm: small, regularizer.l2.lam: 0, model.init_scale: 6}}
    - {kind: distance, array: fitted_curve, of: {arm: line, regularizer.l2.lam: 0}, to: {arm: line, regularizer.l2.lam: 0, model.init_scale: 6}}
    - {kind: distance, array: fitted_curve, of: {arm: small, regularizer.l2.lam: 1.0e-5}, to: {arm: small, regularizer.l2.lam: 0}}
    - {kind: distance, array: fitted_curve, of: {arm: line, regularizer.l2.lam: 1.0e-5}, to: {arm: line, regularizer.l2.lam: 0}}
  figures:
    small_decay:
      title: Many networks fit the points, and λ = 10⁻⁵ picks a smooth one
      shows: >-
        With no penalty, three initializations give three functions through the same points. With a tiny one, they
        give the same smooth function.
      width: 1.3
      same_y: true
      panels:
        - {kind: fitted_functions, where: {arm: small}, each: [regularizer.l2.lam]}
    decay_or_penalty:
      title: The L2 penalty is weight decay only under plain SGD
      shows: >-
        Under plain SGD the two blue lines coincide. With momentum or Adam, the same λ gives different functions.
      same_y: true
      note: Both have λ = 0.03.
      panels:
        - {kind: fitted_functions, title: Plain SGD, where: {arm: [sgd_l2, sgd_decay]}, methods: &both [l2, weight_decay]}
        - {kind: fitted_functions, title: SGD with momentum, where: {arm: [momentum_l2, momentum_decay]}, methods: *both}
        - {kind: fitted_functions, title: Adam, where: {arm: [adam_l2, adam_decay]}, methods: *both}
  claims:
    - claim: A network has many optimal solutions, so two initializations end at functions more than 10% apart
      source: &slide 'Slide "L2 regularization: weight decay"'
      kind: more
      metric: distance
      of: {arm: small, regularizer.l2.lam: 0, model.init_scale: 8}
      than_value: 0
      least_effect: 0.1
      control: {description: &line "a straight line, which has one optimum", of: {arm: line, regularizer.l2.lam: 0, model.init_scale: 8}}
    - claim: A λ of 10⁻⁵ can have an effect, and from large initial weights it changes the function by more than 10%
      source: *slide
      kind: more
      metric: distance
      of: &large {arm: small, regularizer.l2.lam: 1.0e-5, model.init_scale: 8}
      than_value: 0
      least_effect: 0.1
      control: {description: *line, of: {arm: line, regularizer.l2.lam: 1.0e-5, model.init_scale: 8}}
    - claim: The L2 penalty is the same method as weight decay
      source: &post 'The post, "L2-regularization"'
      kind: same
      metric: distance
      comparisons:
        - &plain_sgd {name: plain SGD, of: {arm: sgd_decay}}
        - {name: SGD with momentum, of: {arm: momentum_decay}}
        - {name: Adam, of: {arm: adam_decay}}
      than_value: 0
      least_effect: 0.01
      control: {description: a penalty against none, comparisons: [{of: *large}]}
      corrected: {claim: It is for SGD without momentum, source: *slide, kind: at_most, comparisons: [*plain_sgd], limit: 1.0e-9, control: null}
    - claim: A strength of its own for each layer lowers the test loss of this network
      source: *post
      kind: less
      metric: test_loss
      ratio: true
      least_effect: 1.05
      of: {arm: by_layer, regularizer.l2.lam: best, regularizer.l2.layer_scales: best}
      than: {arm: one_strength, regularizer.l2.lam: best}
      control: {description: the same factor on both layers, of: {arm: layers_alike, regularizer.l2.lam: best, regularizer.l2.layer_scales: best}}
  checks:
    - {claim: "With λ = 0 and with λ = 10⁻⁵, the network explains 99.9% of the variance of its training set", kind: at_most, metric: train_error, of: {arm: small}, limit: 0.001}
