# @package _global_
defaults:
  - override /dataset: rings
  - override /model: mlp
  - override /optimizer: adam

dataset: {noise: 0.35, train_size: 150, seed: "${seed}"}
model: {hidden: [32, 32]}
optimizer: {lr: 0.01}
# The noise of the gradient smooths the boundary too. So every arm trains on minibatches, and mixup
# draws one λ for a batch, as the paper's code does. With a tiny α it is then the same as ERM.
trainer: {epochs: 1000, batch_size: 50, schedule: cosine, evaluations: 5}
probe: {mixup_identity: {alpha: 0.2, draws: 200}}

sweep:
  grid: [seed=range(12)]
  arms:
    erm: []
    mixup: ["augmentation.mixup.alpha=1e-9,0.05,0.2,1,4", augmentation.mixup.per_example=false]
    hard: ["augmentation.mixup={alpha:0.2,hard_labels:true,per_example:false}"]
  budgets:
    smoke: [probe.mixup_identity.draws=10]
    paper: [seed=range(50), trainer.epochs=10000]

report:
  order: 11
  chapter: Data augmentation
  title: Mixup smooths the confidence
  question: What does training on blends of examples do between the examples?
  summary: >-
    Plain training, or empirical risk minimization (ERM), says nothing about the space between the examples. Mixup trains
    on blends of two examples and of their labels. Blending only the inputs does the same, if λ is from Beta(α + 1, α).
  formula:
    - '$\tilde{x} = \lambda x_i + (1 - \lambda)\, x_j$'
    - '$\tilde{y} = \lambda y_i + (1 - \lambda)\, y_j$'
    - '$\lambda \sim \mathrm{Beta}(\alpha, \alpha)$'
  labels:
    rings: two rings
    erm: ERM
    hard: hard labels
    steepness: largest step in probability
    roughness: length of the boundary, relative to a circle's
    uncorrected_deviation: relative difference of the losses
    hard_deviation: relative difference of the losses
  derive:
    - {kind: typical, of: [&mixup {arm: mixup, augmentation.mixup.alpha: 0.2}], than: &erm {arm: erm}}
  figures:
    mixup_2d:
      shows: >-
        Without mixup, the probability jumps from one class to the other at the boundary. With mixup, a pale band of
        doubt lies between them, with soft labels and with hard ones.
      width: 1.02
      height: 1.05
      panels:
        - {kind: boundary, title: ERM, where: *erm, shade: probability, ticks: false}
        - {kind: boundary, title: Mixup, where: *mixup, each: [augmentation.mixup.alpha], shade: probability, ticks: false}
        - {kind: boundary, title: Mixup with hard labels, where: {arm: hard}, each: [augmentation.mixup.alpha], shade: probability, ticks: false}
  sliders:
    - {key: augmentation.mixup.alpha, where: {arm: mixup}, start: 0.2}
  claims:
    - claim: Mixup makes the confidence change more gently
      source: &slide 'Slide "Data Augmentation: Mixup"'
      kind: less
      metric: steepness
      of: *mixup
      than: *erm
      ratio: true
      least_effect: 1.5
      control: &too_weak {description: an α so small that hardly an example is mixed, of: {arm: mixup, augmentation.mixup.alpha: min}}
    # Mixup also shrinks the inner class's region. Unlike the length, the roughness leaves that out.
    - claim: Mixup makes the decision boundary smoother
      source: *slide
      kind: less
      metric: roughness
      of: *mixup
      than: *erm
      ratio: true
      least_effect: 1.05
      control: *too_weak
    - claim: Training with hard labels and Beta(α + 1, α) reaches the same test loss as mixup
      source: *slide
      kind: same
      metric: test_loss
      of: {arm: hard}
      than: *mixup
      ratio: true
      least_effect: 1.1
      control: {description: no mixing, of: *erm}
  checks:
    - claim: Cross-entropy is linear in the target, so mixing the inputs alone, with the same λ, gives the same expected loss
      source: *slide
      kind: at_most
      metric: uncorrected_deviation
      of: {arm: [mixup, hard], augmentation.mixup.alpha: 0.2}
      limit: 0.05
      corrected: {claim: "It does if λ is then drawn from Beta(α + 1, α)", metric: hard_deviation}
