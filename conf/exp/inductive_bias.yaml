# @package _global_
defaults:
  - override /dataset: mnist
  - override /model: mlp
  - override /optimizer: sgd

dataset: {train_size: 500, val_size: 500, standardize: false, seed: "${seed}"}
optimizer: {lr: 0.05}
trainer: {epochs: 60, batch_size: 50, schedule: cosine, evaluations: 1}
probe: {examples: {}}

sweep:
  grid: [seed=range(6)]
  # Each arm changes one thing about the MLP, and all have the same optimizer.
  arms:
    mlp: []
    convolution: [model=lenet]
    attention: [model=attention]
    tanh: [model.activation=tanh]
    batch_norm: [model.batch_norm=before]
    large_init: [model.init_scale=10]
    full_batch: ["trainer={batch_size:null,epochs:600}"]
    squared_loss: [trainer.loss=squared]
    label_smoothing: [regularizer.label_smoothing.epsilon=0.2]
    autoencoder:
      - model=autoencoder
      - dataset={train_size:20000,autoencode:true}
      - regularizer.dropout={rate:0.5,input_rate:0.5}
      - optimizer.lr=0.02
      - trainer={epochs:5,batch_size:100}
    pretrained: [trainer.init_from=autoencoder]
    # One unit fewer gives other initial weights and nothing more, so this is the control.
    twin: ["model.hidden=[255]"]
  budgets:
    paper: [seed=range(30)]

report:
  order: 23
  chapter: Other regularizers
  title: Inductive bias
  question: When every network fits the data, which other choices decide the test error?
  summary: >-
    Every one of these networks fits the same 500 digits, with the same optimizer and no penalty on its weights. Each
    differs from a plain MLP in one choice, and that alone can decide how it does on new digits.
  formula:
    - '$\hat{R}(f) = \hat{R}(g) = 0$'
    - '$R(f) \neq R(g)$'
  labels:
    batch_norm: batch norm
    large_init: larger initial weights
    full_batch: full batch
    squared_loss: squared loss
    label_smoothing: label smoothing
    pretrained: from an autoencoder
    twin: one unit fewer
  figures:
    inductive_bias:
      title: One change to an MLP that fits 500 digits
      shows: >-
        A bar to the left of zero is a gain over the plain MLP. Convolutions gain the most, and attention loses on
        so few digits.
      width: 2.1
      height: 1.25
      panels:
        - kind: bars
          metric: test_error
          than: {arm: mlp}
          bars:
            - {label: convolutions (LeNet), of: {arm: convolution}}
            - {label: start from an autoencoder, of: {arm: pretrained}}
            - {label: squared loss, of: {arm: squared_loss}}
            - {label: batch norm, of: {arm: batch_norm}}
            - {label: label smoothing, of: {arm: label_smoothing}}
            - {label: one unit fewer (control), of: {arm: twin}, method: none}
            - {label: full batch, of: {arm: full_batch}}
            - {label: tanh in place of ReLU, of: {arm: tanh}}
            - {label: 10 × larger initial weights, of: {arm: large_init}}
            - {label: attention, of: {arm: attention}}
  claims:
    - &lowers
      claim: "Structure regularizes: convolutions lower the test error"
      source: 'Slide "Regularization Methods"'
      kind: less
      metric: test_error
      of: {arm: convolution}
      than: {arm: mlp}
      least_effect: 0.005
      control: {description: the MLP with one unit fewer, of: {arm: twin}}
    - {<<: *lowers, claim: "Attention regularizes: it lowers the test error", of: {arm: attention}}
    - {<<: *lowers, claim: "Normalization regularizes: batch norm lowers the test error", of: {arm: batch_norm}}
    - {<<: *lowers, claim: "The loss function regularizes: the squared loss has a lower test error than cross-entropy", of: {arm: squared_loss}}
    - {<<: *lowers, claim: "The task's formulation regularizes: smoothed labels lower the test error", of: {arm: label_smoothing}}
    - {<<: *lowers, claim: "Transfer learning regularizes: an autoencoder's weights lower the test error", of: {arm: pretrained}}
    - {<<: *lowers, claim: "The activation regularizes: tanh has a higher test error than ReLU", kind: more, of: {arm: tanh}}
    - {<<: *lowers, claim: "The initialization regularizes: larger initial weights raise the test error", kind: more, of: {arm: large_init}}
    - {<<: *lowers, claim: "The noise of SGD regularizes: as many steps on the full batch raise the test error", kind: more, of: {arm: full_batch}}
  checks:
    - claim: Every classifier fits its training set
      kind: at_most
      metric: train_error
      of: {arm: [mlp, convolution, attention, tanh, batch_norm, large_init, full_batch, squared_loss, label_smoothing, pretrained, twin]}
      limit: 0.005
