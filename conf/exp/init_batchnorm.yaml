# @package _global_
defaults:
  - override /dataset: mnist
  - override /model: mlp
  - override /optimizer: sgd

dataset: {train_size: 3000, val_size: 1000, seed: "${seed}"}
model: {hidden: [64, 64, 64, 64, 64, 64, 64, 64], init: he}
optimizer: {lr: 0.02, momentum: 0}
trainer: {epochs: 10, batch_size: 100, evaluations: 10}
probe: {examples: {}}

sweep:
  grid: [seed=range(6)]
  arms:
    # These networks are measured before training. Their steps are tiny, so that none diverges.
    signal:
      - model.activation=tanh,relu
      - model.init=naive,fan_in,xavier,he
      - optimizer.lr=1e-12
      - trainer={epochs:1,evaluations:1}
      - +probe=signal
    # This network is shallow enough to fit its digits from every initialization.
    fitted:
      - model={activation:tanh,hidden:[64,64,64]}
      - model.init=naive,fan_in,xavier,he
      - optimizer.lr=0.1,0.3,1
      - dataset.train_size=1000
      - trainer={epochs:60,evaluations:20}
    rates: ["model.batch_norm=none,before,after", &rates "optimizer.lr=0.01,0.03,0.1,0.3,1,3"]
    # One unit fewer gives other initial weights and nothing more, so this is batch norm's control.
    twin: ["model.hidden=[63,64,64,64,64,64,64,64]", *rates]
  budgets:
    smoke: [optimizer.lr=0.01]
    paper: [seed=range(50)]

report:
  order: 22
  chapter: Other regularizers
  title: Initialization and batch normalization
  question: What keeps the signal alive through a deep network?
  summary: >-
    Initial weights that are too large or too small make the signal or its gradient change by orders of magnitude across
    eight layers. Xavier's scale is derived for linear units. He's is √2 times larger here, which makes up for what ReLU
    cuts off and for what tanh squashes. Batch norm lets the network learn at rates that otherwise ruin it.
  formula:
    - '$w \sim U\left(\pm \sqrt{6\, /\, (n_{\mathrm{in}} + n_{\mathrm{out}})}\right)$'
    - '$\mathrm{BN}(z) = \gamma\, \dfrac{z - \mu}{\sqrt{\sigma^2 + \varepsilon}} + \beta$'
  labels:
    model.init=naive: U(±1)
    model.init=fan_in: U(±1/√n)
    model.init=xavier: Xavier
    model.init=he: He
    model.activation=tanh: tanh
    model.activation=relu: ReLU
    model.batch_norm=none: no batch norm
    model.batch_norm=before: batch norm before the activation
    model.batch_norm=after: batch norm after it
    signal: size of the activations
    gradient: size of the gradient
    depth: layer
    drift: decades by which the signal's size changes
    epochs_to_fit: epochs needed
    epochs_to_learn: epochs needed
  derive:
    - {kind: epochs_to_reach, name: epochs_to_fit, value: 0.1}
    - {kind: epochs_to_reach, name: epochs_to_learn, value: 0.3}
  figures:
    init:
      title: The signal through eight tanh layers, before training
      shows: >-
        A flat line is a signal that keeps its size. Large weights saturate tanh and blow up the gradient, and small
        ones let both die away.
      width: 1.2
      panels:
        - &signal {kind: series, title: Forward, where: {arm: signal, model.activation: tanh}, x: depth, y: [signal], log_y: true, x_ticks: [1, 2, 3, 4, 5, 6, 7, 8]}
        - {<<: *signal, title: Backward, y: [gradient]}
    init_relu:
      title: The signal through eight ReLU layers, before training
      shows: >-
        With ReLU, only He's initialization keeps both lines flat.
      width: 1.2
      panels:
        - {<<: *signal, where: &relu {arm: signal, model.activation: relu}}
        - {<<: *signal, title: Backward, where: *relu, y: [gradient]}
    init_generalization:
      title: Three tanh layers that fit their training digits
      shows: >-
        Weights that are too large train slowly and double the test error. The other three end with much the same
        error.
      width: 1.25
      height: 0.8
      note: Learning rates are tuned on validation data.
      panels:
        - &fitted
          kind: bars
          where: {arm: fitted}
          metric: epochs_to_fit
          x_label: epochs to a training loss of 0.1
          bars:
            - {label: U(±1), of: {model.init: naive, optimizer.lr: best_error}, method: naive}
            - {label: U(±1/√n), of: {model.init: fan_in, optimizer.lr: best_error}, method: fan_in}
            - {label: Xavier, of: {model.init: xavier, optimizer.lr: best_error}, method: xavier}
            - {label: He, of: {model.init: he, optimizer.lr: best_error}, method: he}
        - {<<: *fitted, metric: test_error, x_label: ""}
    batch_norm:
      title: Batch norm and the learning rate
      shows: >-
        Without batch norm, training diverges at the larger learning rates. With it, those rates work and give the
        lowest errors.
      width: 2.3
      height: 1.1
      panels:
        - {kind: sweep, where: {arm: rates}, x: optimizer.lr, y: [test_error]}
  claims:
    - claim: Xavier's initialization lets the signal pass forward and backward better than a careless one does
      source: &init 'Post "Weights Initialization"'
      kind: less
      metric: drift
      where: {arm: signal, model.activation: tanh}
      of: {model.init: xavier}
      than: {model.init: [naive, fan_in]}
      least_effect: 0.3
      control: {description: "He's initialization as the rival", than: {model.init: he}}
    - &against_careless
      claim: Xavier's initialization speeds up training
      source: *init
      kind: less
      metric: epochs_to_fit
      where: {arm: fitted}
      of: {model.init: xavier, optimizer.lr: best_error}
      than: {model.init: [naive, fan_in], optimizer.lr: best_error}
      ratio: true
      least_effect: 1.25
      control: {description: "He's initialization as the rival", than: {model.init: he, optimizer.lr: best_error}}
    - <<: *against_careless
      claim: Xavier's initialization generalizes better, among networks that fit the training set
      metric: test_error
      ratio: false
      least_effect: 0.005
    - claim: Batch norm keeps training stable at a higher learning rate
      source: &norm 'Post "Batch-normalization"'
      kind: less
      metric: train_error
      of: {arm: rates, model.batch_norm: [before, after], optimizer.lr: 1}
      than: {arm: rates, model.batch_norm: none, optimizer.lr: 1}
      diverged_as: 0.9
      least_effect: 0.1
      control: {description: another network without batch norm, of: {arm: twin, optimizer.lr: 1}}
    - &tuned
      claim: Batch norm speeds up training, with each network at its best learning rate
      source: *norm
      kind: less
      metric: epochs_to_learn
      of: {arm: rates, model.batch_norm: before, optimizer.lr: best_error}
      than: {arm: rates, model.batch_norm: none, optimizer.lr: best_error}
      ratio: true
      least_effect: 1.25
      control: {description: another network without batch norm, of: {arm: twin, optimizer.lr: best_error}}
    - {<<: *tuned, claim: Batch norm reaches a lower training loss, metric: train_loss}
    - {<<: *tuned, claim: Batch norm gives a better model, metric: test_error, ratio: false, least_effect: 0.005}
  checks:
    - claim: The shallow networks fit their training digits
      kind: at_most
      metric: train_error
      of: {arm: fitted, optimizer.lr: best_error}
      limit: 0.005
    - claim: Under ReLU, He's initialization keeps the signal better than Xavier's
      kind: less
      metric: drift
      where: {arm: signal, model.activation: relu}
      of: {model.init: he}
      than: {model.init: xavier}
      least_effect: 0.3
