# @package _global_
defaults:
  - override /dataset: wave
  - override /model: mlp
  - override /optimizer: adam

dataset: {noise: 0.3, train_size: 20, val_size: 0, test_size: 1000, seed: "${seed}"}
model: {hidden: [24, 24, 24]}
optimizer: {lr: 0.01}
trainer: {epochs: 1000, batch_size: null, schedule: cosine, evaluations: 1}
probe: {fitted_curve: {}}

sweep:
  grid: [seed=range(20)]
  arms:
    # The first of these networks is the one that the other arms regularize.
    none: ["model.hidden=[24,24,24],[22,22,22],[26,26,26],[28,28,28]"]
    l2: ["regularizer.l2.lam=1e-4,1e-3,5e-3,2e-2"]
    dropout: ["regularizer.dropout.rate=0.1,0.25,0.5"]
    early_stopping: [trainer.schedule=constant, "trainer.epochs=12,25,50,200,1000"]
    input_noise: ["regularizer.input_noise.std=0.05,0.15,0.4"]
    # With a fixed hidden layer the best fit is found exactly, which makes the peak sharp.
    unpenalized:
      - &model model=random_features
      - &widths model.width=2,5,10,15,20,30,60,200
      - trainer={epochs:300,precision:fp64}
      - optimizer=bfgs
      - probe=[]
    widths:
      - *model
      - *widths
      - trainer={epochs:40}
      - optimizer=bfgs
      - probe=[cross_validation]
      - regularizer.l2.lam=1e-3,1e-2,0.1
  budgets:
    smoke: ["model.width=2,20"]
    paper: [seed=range(100)]

report:
  order: 1.3
  chapter: Why regularize
  title: Bias and variance
  question: What does a regularizer give up, and what does it get in return?
  summary: >-
    A flexible network follows the noise of its twenty points, so its fits differ from one draw of the data
    to the next. A regularizer lowers this variance, and too much of it bends the mean fit away from the
    truth. An ensemble removes only the small part that comes from the initialization. Width alone does not
    always add variance: past the point where a model can just fit its data, the test loss falls again.
  formula: '$\mathrm{E}\,(\hat{f} - f)^2 = (\mathrm{E}\,\hat{f} - f)^2 + \mathrm{Var}\,\hat{f}$'
  labels:
    wave: sin(πx) + noise
    none: no regularizer
    early_stopping: early stopping
    input_noise: input noise
    widths: random features with L2
    tuned_l2: "L2, tuned by cross-validation"
    unpenalized: no penalty
    squared_bias: bias²
    squared_distance: their sum
    regularizer.dropout.rate: drop rate
    regularizer.input_noise.std: σ
    members: networks in the ensemble
  derive:
    - {kind: bias_variance, ensemble_of: {arm: none}}
    - {kind: tuned, arm: tuned_l2, of: {arm: widths}, over: regularizer.l2.lam, by: cv_loss}
  figures:
    fits:
      title: The fits to many draws of the data
      shows: >-
        The spread of the thin lines is the variance. The gap between their mean and the dashed true function is the
        bias. L2 and input noise narrow the spread most.
      columns: 3
      height: 0.8
      panels:
        - {kind: fits, title: No regularizer, where: &plain {arm: none, model.hidden: "[24,24,24]"}}
        - {kind: fits, title: L2, where: &l2 {arm: l2, regularizer.l2.lam: 5.0e-3}, each: [regularizer.l2.lam]}
        - {kind: fits, title: Dropout, where: &dropout {arm: dropout, regularizer.dropout.rate: 0.25}, each: [regularizer.dropout.rate]}
        - {kind: fits, title: Early stopping, where: &stopped {arm: early_stopping, trainer.epochs: 50}, each: [trainer.epochs]}
        - {kind: fits, title: Input noise, where: &noise {arm: input_noise, regularizer.input_noise.std: 0.15}, each: [regularizer.input_noise.std]}
        - {kind: fits, title: An ensemble of four, where: {arm: none}, average_over: model.hidden}
    bias_variance:
      title: Less variance, at the price of bias
      shows: >-
        As a regularizer gets stronger, the variance falls and the bias rises, so their sum is least in between. An
        ensemble changes neither by much.
      columns: 3
      height: 0.8
      panels:
        - &terms {kind: sweep, title: L2, where: {arm: l2}, zero: *plain, x: regularizer.l2.lam, y: [squared_bias, variance, squared_distance], y_label: squared error, y_range: [-0.006, 0.17]}
        - {<<: *terms, title: Dropout, where: {arm: dropout}, x: regularizer.dropout.rate}
        - {<<: *terms, title: Early stopping, where: {arm: early_stopping}, zero: null, x: trainer.epochs, x_range: [1200, 10]}
        - {<<: *terms, title: Input noise, where: {arm: input_noise}, x: regularizer.input_noise.std}
        - {<<: *terms, title: Ensembles, where: {arm: ensemble}, zero: null, x: members}
        - {kind: fits, title: Too much L2, where: {arm: l2, regularizer.l2.lam: max}, each: [regularizer.l2.lam]}
    double_descent:
      title: Double descent, and how L2 removes its peak
      shows: >-
        Without a penalty, the test loss peaks where the model has as many weights as there are points. With a tuned
        penalty, a wider model is simply better.
      width: 1.8
      height: 1.15
      panels:
        - kind: sweep
          where: {arm: [unpenalized, tuned_l2]}
          x: model.width
          y: [test_loss]
          geometric: true
          log_y: true
          y_range: [0.035, 4]
          x_ticks: [2, 5, 10, 20, 50, 100, 200]
          x_label: hidden units (random features)
          guides:
            - {label: as many weights as points, x: 20, at: 0.98}
            - {label: the noise alone, value: 0.045, at: 0}
  sliders:
    - {title: L2, key: regularizer.l2.lam, where: {arm: l2}, zero: *plain}
  claims:
    - claim: L2, dropout, early stopping and input noise each lower the variance of the fit
      source: &methods 'Slide "Regularization Methods", in terms of bias and variance'
      kind: less
      metric: variance
      least_effect: 0.01
      than: *plain
      comparisons:
        - {name: L2, of: *l2}
        - {name: dropout, of: *dropout}
        - {name: early stopping, of: *stopped, than: {arm: early_stopping, trainer.epochs: max}}
        - {name: input noise, of: *noise}
      control: &other_net
        description: another network with no regularizer
        comparisons: [{of: &other {arm: none, model.hidden: "[22,22,22]"}}]
    - claim: Too much of any of them adds bias
      source: *methods
      kind: more
      metric: squared_bias
      least_effect: 0.01
      than: *plain
      comparisons:
        - {name: L2, of: {arm: l2, regularizer.l2.lam: max}}
        - {name: dropout, of: {arm: dropout, regularizer.dropout.rate: max}}
        - {name: early stopping, of: {arm: early_stopping, trainer.epochs: min}}
        - {name: input noise, of: {arm: input_noise, regularizer.input_noise.std: max}}
      control: *other_net
    - claim: Averaging several well-fitting networks lowers the variance
      source: 'Slide "Dropout: testing", on committees'
      kind: less
      metric: variance
      of: {arm: ensemble, members: max}
      than: {arm: ensemble, members: 1}
      least_effect: 0.01
      control: {description: one of the networks alone, of: *other}
    - claim: With no penalty, the test loss peaks where there are as many weights as points, and then falls again
      source: &beyond Not in the lecture; double descent (Belkin et al., 2019)
      kind: more
      metric: test_loss
      of: &peak {arm: unpenalized, model.width: 20}
      than: {arm: unpenalized, model.width: [10, 200]}
      ratio: true
      least_effect: 2
      control: {description: tuned L2, of: {arm: tuned_l2, model.width: 20}, than: {arm: tuned_l2, model.width: [10, 200]}}
    - claim: Tuned L2 removes that peak
      source: *beyond
      kind: less
      metric: test_loss
      of: {arm: tuned_l2, model.width: 20}
      than: *peak
      ratio: true
      least_effect: 2
      control: {description: a model too narrow to overfit, of: {arm: tuned_l2, model.width: min}, than: {<<: *peak, model.width: min}}
