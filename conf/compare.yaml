defaults:
  - train
  - _self_

methods: null  # regularizers and augmentations by name; a+b is both together

default_methods:
  regression: [l1, dropout, max_norm, input_noise, early_stopping, no_hidden_layers]
  classes: [l1, dropout, max_norm, input_noise, label_smoothing, mixup, early_stopping, no_hidden_layers]
  images: [dropout, crop, mixup, early_stopping]
  frozen: [dropout, label_smoothing, mixup, early_stopping]
  fine_tuned: [l2_sp, trivial_augment, mixup]
  mnist: [l1, max_norm, dropout, dropout+max_norm]

# null takes the value of the preset below.
search:
  metric: null  # loss (for classes), error, auc, balanced_accuracy, recall, rmse (for a regression), mae or r2
  tolerance: null  # the largest difference in that metric that does not matter
  strengths: null  # the first grid: strengths x learning rates x decays
  learning_rates: null
  decays: null
  rounds: null  # further rounds, around the best so far and past any edge
  round_size: null
  validation_rows: null  # with fewer, folds are added until this many rows have validated
  nested_rows: null  # with no more rows than this, cross-validation tests every row
  seeds: null  # the members of each ensemble that is tested, and of the one that is delivered
  with_decay: null  # false: do not tune L2 decay beside each method
  combine: null  # also tune the best two methods together, and so on up to this many
  uncalibrated: null  # true: also show the baseline without temperature scaling

presets:
  stacked:
    strengths: 4
    learning_rates: 2
    decays: [0, 1.0e-3]
    rounds: 2
    round_size: 5
    validation_rows: 3000
    nested_rows: 20000
    seeds: 5
  # An nn.Module trains one run at a time.
  module: {strengths: 3, learning_rates: 2, decays: [0], rounds: 1, round_size: 3, validation_rows: 30, nested_rows: 0, seeds: 3}
  # Each fold of a nested search would hold its own copy of a frozen backbone's features.
  frozen: {nested_rows: 2000}
  smoke: {strengths: 2, learning_rates: 1, decays: [0], rounds: 1, round_size: 1, validation_rows: 10, nested_rows: 0, seeds: 2}
  paper: {strengths: 6, learning_rates: 4, decays: [0, 1.0e-4, 1.0e-2], rounds: 3, round_size: 12, validation_rows: 10000, seeds: 20}

# What compare trains, unless the command says otherwise.
sweep:
  grid:
    - trainer={steps:400,batch_size:64,schedule:cosine,evaluations:10}
  when:
    optimizer=adam: [optimizer.lr=5e-3]
    model=mlp: ["model.hidden=[64]", trainer.steps=100, trainer.batch_size=128]
    dataset=table model=mlp: ["model.hidden=[32,32]", model.clip=3]
    model=mlp optimizer=adam: [optimizer.lr=1e-2]
    model=pretrained: [trainer.steps=100]
    model=pretrained optimizer=adam: [optimizer.lr=2e-3]
    dataset=mnist budget=quick: [dataset.train_size=5000, trainer.batch_size=100, trainer.steps=750]
    dataset=mnist budget=quick optimizer=adam: [optimizer.lr=3e-3]
    dataset=mnist model=mlp budget=quick: ["model.hidden=[128,128]", regularizer.dropout.input_rate=0.2]
    dataset=mnist model=mlp budget=paper:
      - model.hidden=[1024,1024,2048]
      - regularizer.dropout.input_rate=0.2
      - trainer={epochs:100,batch_size:100}
    dataset=mnist model=mlp budget=paper optimizer=adam: [optimizer.lr=5e-4]

published:
  mnist:
    source: Srivastava et al., full size (read second-hand)
    published: {l2: 1.62, l1: 1.60, max_norm: 1.35, dropout: 1.25, dropout+max_norm: 1.05}

report:
  title: Which regularizer helps
  figures:
    ranking:
      width: 1.9
      height: 1.15
      panels:
        - {kind: differences}
    validation:
      title: Validation curves
      width: 0.85
      height: 0.8
      same_y: true
      panels:
        - {kind: trials, each: [arm]}
    boundaries:
      title: The boundary of each method
      panels:
        - {kind: boundary, each: [arm]}
