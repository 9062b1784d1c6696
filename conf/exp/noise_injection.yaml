# @package _global_
defaults:
  - override /dataset: mnist
  - override /model: mlp
  - override /optimizer: sgd

dataset: {train_size: 1000, val_size: 4000, seed: "${seed}"}
model: {hidden: [128]}
optimizer: {lr: 0.05}
trainer: {epochs: 60, batch_size: 100, schedule: cosine, evaluations: 1}
probe:
  examples: {}
  robustness: {noises: {weight_noise: {std: 0.1}}}

sweep:
  grid: [seed=range(6)]
  # The first strength of each noise is too faint to matter, and serves as its control.
  arms:
    none: []
    input_noise: ["regularizer.input_noise.std=0.01,0.5,1,1.5,2,3"]
    feature_noise: ["regularizer.feature_noise.std=0.01,0.5,1,2,3,4"]
    weight_noise: ["regularizer.weight_noise.std=0.0003,0.02,0.04,0.06,0.09,0.12"]
    gradient_noise: ["regularizer.gradient_noise.std=0.00003,0.001,0.003,0.006,0.009,0.012"]
  budgets:
    paper: [dataset.train_size=10000, "model.hidden=[512,512]", trainer.epochs=200, seed=range(10)]

report:
  order: 13
  chapter: Noise and dropout
  title: Injected noise
  question: Where in a network does added noise help?
  summary: >-
    Gaussian noise goes into one of four places, and each network is compared with one that learned the same
    digits without noise. For a claim, each seed picks the strength on its validation data.
  formula:
    - '$x + \sigma \varepsilon$'
    - '$h + \sigma \varepsilon$'
    - '$w + \sigma \varepsilon$'
    - '$\nabla L + \sigma \varepsilon$'
    - '$\varepsilon \sim \mathcal{N}(0, I)$'
  labels:
    none: no noise
    weight_noise_added_error: error that disturbing the weights adds
  figures:
    noise:
      shows: >-
        Below the dashed line, noise helps. It helps most on the inputs, a little on the features and the weights,
        and not at all on the gradients.
      width: 0.8
      same_y: true
      panels:
        - &changes {kind: changes, title: On the inputs, where: {arm: input_noise}, x: regularizer.input_noise.std, than: {arm: none}, y: [test_error], x_label: σ}
        - {<<: *changes, title: On the features, where: {arm: feature_noise}, x: regularizer.feature_noise.std}
        - {<<: *changes, title: On the weights, where: {arm: weight_noise}, x: regularizer.weight_noise.std}
        - {<<: *changes, title: On the gradients, where: {arm: gradient_noise}, x: regularizer.gradient_noise.std}
  claims:
    - &helps
      claim: Noise on the inputs lowers the test error
      source: 'Slide "Injected Noises / Dropout"'
      kind: less
      metric: test_error
      of: {arm: input_noise, regularizer.input_noise.std: best_error}
      than: {arm: none}
      least_effect: 0.005
      control: {description: the faintest noise, of: {arm: input_noise, regularizer.input_noise.std: min}}
    - <<: *helps
      claim: Noise on the features lowers the test error
      of: {arm: feature_noise, regularizer.feature_noise.std: best_error}
      control: {description: the faintest noise, of: {arm: feature_noise, regularizer.feature_noise.std: min}}
    - <<: *helps
      claim: Noise on the weights lowers the test error
      of: {arm: weight_noise, regularizer.weight_noise.std: best_error}
      control: &faint_weight_noise {description: the faintest noise, of: {arm: weight_noise, regularizer.weight_noise.std: min}}
    - <<: *helps
      claim: Noise on the gradients lowers the test error
      of: {arm: gradient_noise, regularizer.gradient_noise.std: best_error}
      control: {description: the faintest noise, of: {arm: gradient_noise, regularizer.gradient_noise.std: min}}
    - <<: *helps
      claim: Noise on the weights finds a robust minimum, where disturbing the weights adds less error
      metric: weight_noise_added_error
      of: {arm: weight_noise, regularizer.weight_noise.std: best_error}
      least_effect: 0.01
      control: *faint_weight_noise
