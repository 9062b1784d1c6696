defaults:
  - _self_
  - dataset: mixture
  - model: mlp
  - regularizer: []
  - augmentation: []
  - optimizer: adam
  - trainer: default
  - probe: [boundary]
  - budget: quick

seed: 0
arms: null  # only these arms of the experiment
dry_run: false
runs_dir: runs
name: null  # the output's folder; by default the experiment, the budget and a hash of any overrides
style: slides  # or paper
footer: true  # the line under each figure that says what it rests on
reference_dir: null  # if given, also pack the results there, as reference results

# An experiment fills these in.
sweep: {}
report: {}
