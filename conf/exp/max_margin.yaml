# @package _global_
defaults:
  - override /dataset: separable
  - override /model: linear
  - override /optimizer: steepest

dataset: {seed: "${seed}"}
model: {bias: false}
# At a tiny λ the gradients are tiny too, except where the hinge is crossed. Adam takes hundreds of steps to forget
# each crossing, but steps of a set length cope with both sizes.
optimizer: {lr: 0.2}
# With q = p this is λ‖w‖ₚ, which passes through the same solutions as the slide's λ‖w‖ₚᵖ.
regularizer:
  group_norm: {p: 2, q: "${regularizer.group_norm.p}"}
trainer: {epochs: 1200, batch_size: null, schedule: cosine, precision: fp64, evaluations: 2}
probe:
  margin: {p: "${regularizer.group_norm.p}"}

sweep:
  grid: [seed=range(20)]
  arms:
    # With 5 features and 16 examples, a strong penalty or the wrong norm loses much of the margin.
    logistic: [&few "dataset={features:5,train_size:16}", &norms "regularizer.group_norm.p=1,2,inf", &strengths "regularizer.group_norm.lam=0.3,1e-3,1e-6,1e-12"]
    hinge: [*few, trainer.loss=hinge, *norms, *strengths]
    exponential: [*few, trainer.loss=exponential, *norms, *strengths]
    other_norm: [*few, regularizer.group_norm.p=1, probe.margin.p=2, &tiny regularizer.group_norm.lam=1e-12]
    plane: [dataset=discs, trainer.loss=hinge, *norms, *tiny]
    # With no penalty, the hinge loss stops at the first separator that it reaches.
    none: [&sizes "dataset={features:40,train_size:30,gap:1}", trainer.loss=hinge, regularizer.group_norm.lam=0, model.init=naive, &labels "dataset.label_noise=0,1", "model.init_scale=0.3,1"]
    l2: [*sizes, trainer.loss=hinge, regularizer.group_norm.lam=1e-6, model.init=naive, *labels]
  budgets:
    paper: [seed=range(100), trainer.epochs=10000]

report:
  order: 6
  chapter: Penalties on the weights
  title: As λ → 0, the separator of largest p-margin
  question: Which separator does a vanishing penalty choose?
  summary: >-
    On separable data, the regularized solution turns toward the separator of largest margin in the penalty's norm,
    whichever loss is used. The weights grow without limit for the logistic and exponential losses, but not for the
    hinge loss. Among separators with no training error, one with a larger margin makes fewer test errors.
  formula: '$\dfrac{w(\lambda)}{\Vert w(\lambda) \Vert_p} \to \underset{\Vert w \Vert_p = 1}{\operatorname{argmax}}\ \min_i\ y_i\, w^{\top} x_i$'
  labels:
    lost_margin_share: margin short of the largest
    separator_norm: ‖w‖₂
    logistic: logistic loss
    exponential: exponential loss
    hinge: hinge loss
    plane: hinge loss in the plane
    other_norm: p = 1, measured by p = 2
    none: no penalty
    model.init_scale: initial scale
    l2: a tiny L2 penalty (SVM)
    least_score: least score y wᵀx
  figures:
    max_margin:
      shows: >-
        Each norm measures the margin with its own ball, and so picks another line. The trained line lies on the one
        that an exact solver finds.
      note: The loss is the hinge, and λ = 10⁻¹².
      panels:
        - {kind: separators, each: [regularizer.group_norm.p], where: {arm: plane}}
    margin_limit:
      title: As λ → 0 the direction settles, and with the hinge loss so does the length
      shows: >-
        With either loss, the margin approaches the largest possible one as λ falls. The weights keep growing only
        with the logistic loss.
      width: 1.3
      panels:
        - {kind: sweep, title: "Direction (p = 2)", where: &euclidean {arm: [logistic, hinge], regularizer.group_norm.p: 2}, x: regularizer.group_norm.lam, y: [lost_margin_share]}
        - {kind: sweep, title: "Length (p = 2)", where: *euclidean, x: regularizer.group_norm.lam, y: [separator_norm], y_range: [0, null]}
    margin_and_error:
      title: A larger margin generalizes better
      shows: >-
        On the same data, the separator with the larger margin makes fewer test errors.
      note: No run makes a training error.
      panels:
        - {kind: scatter, where: {arm: [none, l2], dataset.label_noise: 0}, x: margin, y: test_error}
  claims:
    - claim: As λ → 0, each of the three losses gives the separator of largest p-margin, for p = 1, 2 and ∞
      source: &theorem 'Slide "Lp regularization: max p-margin"'
      kind: same
      metric: lost_margin_share
      than_value: 0
      # The logistic and exponential losses close the gap only as 1 / ln(1/λ).
      least_effect: 0.03
      comparisons:
        - {name: logistic loss, of: {arm: logistic, regularizer.group_norm.lam: min}}
        - {name: exponential loss, of: {arm: exponential, regularizer.group_norm.lam: min}}
        - {name: hinge loss, of: {arm: hinge, regularizer.group_norm.lam: min}}
      control:
        description: a strong penalty, λ = 0.3
        comparisons: [{of: {arm: logistic, regularizer.group_norm.p: 2, regularizer.group_norm.lam: max}}]
    - claim: As λ → 0, ‖w‖ keeps growing for each of the three losses
      source: *theorem
      kind: more
      metric: separator_norm
      ratio: true
      least_effect: 1.2
      of: {regularizer.group_norm.lam: 1.0e-12}
      than: {regularizer.group_norm.lam: 1.0e-6}
      comparisons:
        - &logistic {name: logistic loss, where: {arm: logistic}}
        - &exponential {name: exponential loss, where: {arm: exponential}}
        - &hinge {name: hinge loss, where: {arm: hinge}}
      control: {description: a λ that rises, of: {regularizer.group_norm.lam: 1.0e-3}}
      corrected:
        claim: It keeps growing for the logistic and exponential losses only
        comparisons: [*logistic, *exponential]
        control: {description: the hinge loss, comparisons: [*hinge]}
    - claim: Of two separators with no training error, the one with the larger margin makes fewer test errors
      source: &svm 'Slide "L2 regularization": linear classifiers'
      kind: less
      metric: test_error
      where: {dataset.label_noise: 0}
      of: {arm: l2}
      than: {arm: none}
      least_effect: 0.01
      control: {description: training labels that are all random, where: {dataset.label_noise: 1}}
  checks:
    - {claim: Every run with λ ≤ 10⁻⁶ separates its training set, kind: at_most, metric: train_error, of: {regularizer.group_norm.lam: [0, 1.0e-12, 1.0e-6]}, limit: 0}
    - {claim: "The norms disagree on this data, so that p = 1 loses more than 3% of the 2-margin", kind: more, metric: lost_margin_share, of: {arm: other_norm}, than_value: 0, least_effect: 0.03}
    - claim: The SVM has the larger margin, with true labels and with random ones
      kind: more
      metric: margin
      ratio: true
      least_effect: 1.2
      comparisons: [{of: {arm: l2}, than: {arm: none}}]
    - claim: The SVM's nearest points have a score of 1, so its margin is 1 / ‖w‖
      source: *svm
      metric: least_score
      of: {arm: l2}
      comparisons: [{name: from below, kind: at_least, limit: 0.99}, {name: from above, kind: at_most, limit: 1.01}]
