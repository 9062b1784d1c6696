# @package _global_
defaults:
  - override /dataset: regression
  - override /model: linear
  - override /optimizer: bfgs

dataset: {seed: "${seed}"}
model: {bias: false}
trainer: {epochs: 300, batch_size: null, precision: fp64, evaluations: 2}
probe: {least_squares: {}}

sweep:
  grid: [seed=range(10)]
  arms:
    l2: ["regularizer.l2.lam=0.01,0.03,0.1,0.2,0.5,1,2,5,10,30,100"]
    polynomial: [dataset=polynomial, "probe=[fitted_curve]", &strengths "regularizer.l2.lam=0,1e-6,1e-5,1e-4,1e-3,1e-2,0.1,1"]
    much_data: [dataset=polynomial, "dataset={train_size:500,val_size:500}", *strengths]
    # An input rate of 1/3 gives the noise a variance of 0.5.
    noise: [&noise "regularizer.gaussian_dropout={rate:0,input_rate:0.333333}", &sgd optimizer=sgd, &slowly "optimizer={lr:0.05,momentum:0}", &long "trainer={epochs:2500,schedule:cosine}", dataset.train_size=400]
    noise_on_powers: [dataset=polynomial, *noise, *sgd, "optimizer={lr:0.2,momentum:0}", *long, "dataset={degree:5,train_size:400}"]
    underdetermined:
      - dataset={features:25,train_size:10}
      - model.init=naive
      - model.init_scale=0,1
      - regularizer.l2.lam=0,1e-4
      - trainer.epochs=1500
  budgets:
    paper: [seed=range(100)]

report:
  order: 2
  chapter: Penalties on the weights
  title: Ridge regression
  question: What does an L2 penalty do where we can solve for it exactly?
  summary: >-
    The L2 penalty shrinks all the weights, which calms a polynomial that would otherwise chase the noise. Training,
    the closed form and the mode of a Gaussian posterior give the same weights, and so does noise on the inputs. With
    more features than examples many weights fit, and a tiny λ picks the shortest wherever training begins.
  formula: '$w = \left(X^{\top} X / n + \lambda I\right)^{-1} X^{\top} y\, /\, n$'
  labels:
    uniform_ridge: ridge with λ = noise variance
    least_norm: least-norm least squares
    much_data: polynomial, 500 examples
    noise: input noise
    noise_on_powers: polynomial, input noise
    model.init_scale: initial scale
    slide_solution_deviation: relative distance from the formula's weights
    closed_form_deviation: relative distance from the formula's weights
    slide_noise_deviation: relative distance from the formula's weights
    uniform_ridge_deviation: relative distance from the formula's weights
    post_map_deviation: relative distance from the formula's weights
    map_deviation: relative distance from the formula's weights
    least_norm_deviation: relative distance from the formula's weights
  figures:
    ridge:
      title: Ridge regression calms a polynomial of degree 9
      shows: >-
        With no penalty the polynomial swings wildly between its points. A small λ keeps it near the true function,
        and a large one flattens it.
      panels:
        - {kind: fit, where: {arm: polynomial, regularizer.l2.lam: [0, 1.0e-2, 1]}, each: [regularizer.l2.lam]}
    shrinkage:
      title: As λ grows, the weights shrink, and the test loss falls and then rises
      shows: >-
        The trained weights lie on the lines of the closed form. The polynomial's test loss is least at a moderate
        λ.
      width: 1.3
      panels:
        - {kind: weight_path, title: A regression on 10 features, where: {arm: l2}}
        - {kind: sweep, title: The polynomial, geometric: true, where: {arm: polynomial, regularizer.l2.lam: [1.0e-6, 1.0e-5, 1.0e-4, 1.0e-3, 1.0e-2, 0.1, 1]}, x: regularizer.l2.lam, y: [train_loss, test_loss], log_y: true}
    input_noise:
      title: Input noise shrinks the weights just as ridge does
      shows: >-
        The weights that were trained with noisy inputs sit inside the circles of the ridge solution, and nearer to
        zero than those of plain least squares.
      width: 2
      panels:
        - {kind: agreement, where: {arm: noise}, x: feature, y: [trained, uniform_ridge, least_norm], y_label: weight}
    underdetermined:
      title: With 25 features and 10 examples, a tiny λ picks the fit of least norm
      shows: >-
        With no penalty, training ends at a fit that depends on where it began. With a tiny one, it ends at the
        shortest fit.
      width: 1.3
      same_y: true
      note: Both runs begin at random weights and fit the data.
      panels:
        - {kind: agreement, where: {arm: underdetermined, model.init_scale: 1}, x: feature, y: [trained, least_norm], y_label: weight}
  claims:
    - claim: With little data, a prior of small weights lowers the test loss
      source: 'The post, "What do we do?"'
      kind: less
      metric: test_loss
      ratio: true
      least_effect: 1.1
      where: {arm: polynomial}
      of: {regularizer.l2.lam: best}
      than: {regularizer.l2.lam: 0}
      control: {description: 500 examples in place of 12, where: {arm: much_data}}
    - claim: Even a small λ helps an underdetermined problem, when training begins at random weights
      source: &slide 'Slide "L2 regularization": linear regression'
      kind: less
      metric: test_loss
      ratio: true
      least_effect: 1.1
      where: {arm: underdetermined, model.init_scale: 1}
      of: {regularizer.l2.lam: 1.0e-4}
      than: {regularizer.l2.lam: 0}
      control: {description: "training from zero, which finds the least norm unaided", where: {arm: underdetermined, model.init_scale: 0}}
    - claim: The slide's objective, Σ (wᵀx − y)² + (λ/2)‖w‖², is solved by (XᵀX + λI)⁻¹Xᵀy
      source: *slide
      kind: same
      metric: slide_solution_deviation
      of: {arm: l2, regularizer.l2.lam: 0.5}
      than_value: 0
      least_effect: 0.05
      control: &unpenalized {description: the formula with no λ, metric: least_norm_deviation}
      corrected: {claim: It is solved by (XᵀX + (λ/2)I)⁻¹Xᵀy, kind: at_most, metric: closed_form_deviation, of: {arm: l2}, limit: 1.0e-6, control: null}
    - claim: Multiplying the inputs by noise of standard deviation λ is ridge regression with that λ
      source: *slide
      kind: same
      metric: slide_noise_deviation
      of: {arm: noise}
      than_value: 0
      least_effect: 0.05
      control: *unpenalized
      corrected:
        claim: For features of one scale, it is ridge regression with a λ in proportion to the noise's variance
        metric: uniform_ridge_deviation
        control: {description: "the powers of x, whose scales differ", of: {arm: noise_on_powers}}
    - claim: The mean loss plus −log p(w) is least at the mode of the posterior
      source: 'The post, equation 2'
      kind: same
      metric: post_map_deviation
      of: {arm: l2, regularizer.l2.lam: 0.5}
      than_value: 0
      least_effect: 0.05
      control: *unpenalized
      corrected: {claim: "The summed loss plus −log p(w) is, as on the slide", source: 'Slide "General setup"', kind: at_most, metric: map_deviation, of: {arm: l2}, limit: 1.0e-6, control: null}
  checks:
    - {claim: "For features of any scale, input noise of variance s² adds s² Σⱼ wⱼ² Σᵢ xᵢⱼ² to the loss", kind: at_most, metric: closed_form_deviation, of: {arm: [noise, noise_on_powers]}, limit: 0.03}
    - {claim: A tiny λ picks the fit of least norm, kind: at_most, metric: least_norm_deviation, of: {arm: underdetermined, regularizer.l2.lam: 1.0e-4}, limit: 1.0e-3}
    - {claim: Every underdetermined run fits its training set, kind: at_most, metric: train_loss, of: {arm: underdetermined}, limit: 1.0e-6}
