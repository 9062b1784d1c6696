# @package _global_
defaults:
  - override /dataset: mnist
  - override /model: mlp
  - override /optimizer: adam

dataset: {seed: "${seed}"}
model: {hidden: [256, 256]}
trainer: {epochs: 10, schedule: cosine, evaluations: 1}
probe: {uncertainty: {near: 4}}

sweep:
  grid: [seed=range(6)]
  arms:
    digit_plain: [&digits "dataset={train_size:10000,val_size:2000}"]
    digit: [*digits, &dropout regularizer.dropout.rate=0.5]
    cubic_plain:
      - dataset=cubic
      - &width model.hidden=[100]
      - &rate optimizer.lr=0.01
      - &full_batch trainer={epochs:3000,batch_size:null}
    cubic: [dataset=cubic, *width, *rate, *full_batch, *dropout, &masks probe.uncertainty.samples=1000]
    wide_cubic: [dataset=wide_cubic, *width, *rate, *full_batch, *dropout, *masks]
  budgets:
    smoke: [probe.uncertainty.samples=5]
    paper: [seed=range(20)]

report:
  order: 16
  chapter: Noise and dropout
  title: Uncertainty from dropout
  question: Does dropout know when it does not know?
  summary: >-
    Do sampled masks disagree where there were no training data? One network sees a 3 that turns. Another extrapolates
    a cubic, beside a control that was trained on points there too, since a band may also widen because the prediction is large.
  formula:
    - '$p(y \mid x) \approx \dfrac{1}{M} \sum_{m=1}^{M} f(x, z_m)$'
    - '$\mathrm{disagreement} = H(\overline{f}) - \overline{H(f)}$'
  labels:
    degrees: rotation (degrees)
    disagreement: disagreement of the masks (nats)
    digit_plain: digits without dropout
    digit: digits
    cubic_plain: the cubic without dropout
    cubic: the cubic
    wide_cubic: the wider cubic
    disagreement_far: disagreement on turned digits
    disagreement_near: disagreement on upright ones
    uncertainty_far: width of the band at the ends
  figures:
    uncertainty:
      title: A 3 turns away from the training data
      shows: >-
        As the digit turns, the network without dropout is sure of wrong classes. The mean over masks is less sure,
        and the masks disagree more.
      width: 1.05
      panels:
        - {kind: class_probabilities, title: No dropout, where: {arm: digit_plain}}
        - {kind: class_probabilities, title: "Dropout, mean over masks", where: {arm: digit}}
        - {kind: series, title: "Dropout, forty test images", where: {arm: digit}, x: degrees, y: [disagreement], methods: [dropout], y_range: [0, null], x_ticks: [0, 45, 90, 135, 180]}
    band:
      title: Dropout's band around y = x³ widens even where there are points
      shows: >-
        The band widens toward both ends. It does so just as much in the last panel, where there are training points, so
        it follows the size of the prediction and not the lack of data.
      same_y: true
      panels:
        - &band {kind: band, title: No dropout, where: {arm: cubic_plain}, truth: [0, 0, 0, 1]}
        - {<<: *band, title: Dropout, where: {arm: cubic}}
        - {<<: *band, title: "Dropout, with points out to ±6", where: {arm: wide_cubic}}
  claims:
    - claim: The masks disagree more about an image that is unlike the training data, a 3 on its side
      source: &slide 'Slide "Model Uncertainty with Dropout"'
      kind: more
      metric: disagreement_far
      than_metric: disagreement_near
      of: {arm: digit}
      least_effect: 0.1
      control: {description: "a 3 turned by 15°, as handwriting often is", metric: disagreement_slight}
    - claim: A regression's band is wider where there were no training points than it is when there are some
      source: *slide
      kind: more
      metric: uncertainty_far
      of: {arm: cubic}
      than: {arm: wide_cubic}
      ratio: true
      least_effect: 1.25
      control: {description: "the middle, where both networks have points", metric: uncertainty_near}
