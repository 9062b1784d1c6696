# @package _global_
defaults:
  - override /dataset: mnist
  - override /model: mlp
  - override /optimizer: sgd

dataset: {train_size: 1000, val_size: 1000, seed: "${seed}"}
model: {hidden: [128, 128]}
optimizer: {lr: 0.03}
trainer: {epochs: 100, batch_size: 100, schedule: cosine, evaluations: 1}
probe: {examples: {}}

sweep:
  grid: [seed=range(6)]
  arms:
    none: []
    dropout:
      - regularizer.dropout={rate:0.5,input_rate:0.2}
      - probe.inference={examples:4000,variants:true}
    gaussian_dropout: ["regularizer.gaussian_dropout={rate:0.5,input_rate:0.2}"]
    # This dropout is too faint to matter, and serves as the control.
    faint:
      - regularizer.dropout.rate=0.001
      - probe.inference={examples:4000,variants:true}
  budgets:
    smoke: [probe.inference.samples=5]
    paper:
      - dataset.train_size=null
      - model.hidden=[1024,1024]
      - trainer.epochs=200
      - probe.inference={samples:1000,examples:10000}

report:
  order: 15
  chapter: Noise and dropout
  title: Dropout at test time
  question: A network was trained with random masks. How should it predict?
  summary: >-
    Dropout trains an ensemble of subnetworks. A prediction can average M of them, or approximate their mean in one pass.
    Weight scaling uses the mean of the mask, and AP2 carries a mean and a variance through every layer. Here half of the
    hidden units and a fifth of the inputs are dropped.
  formula:
    - '$\mathrm{E}\, f(x, Z) \approx f(x, \mathrm{E}\, Z)$'
    - '$\mathrm{E}\, f(x, Z) \approx \dfrac{1}{M} \sum_{m=1}^{M} f(x, z_m)$'
  labels:
    samples: masks averaged, M
    by_samples_sampled_loss: sampled masks
    by_samples_sampled_error: sampled masks
    scaling_loss: weight scaling
    scaling_error: weight scaling
    analytic_loss: AP2
    analytic_error: AP2
    sampled_loss: test loss
    swapped_loss: loss with p and q swapped
    one_sample_loss: loss with one mask
    dropout_gradient_variance: gradient variance with dropout
    none_gradient_variance: gradient variance without it
    mask_per_batch_gradient_variance: gradient variance with one mask for the batch
    scaling_distance: distance of weight scaling
    one_sample_distance: distance of one mask
    unscaled_distance: distance of unscaled weights
    scaled_twice_distance: distance of weights scaled twice
    analytic_distance: distance of AP2
    mixed_inputs_error: error of the mean over inputs
    one_sample_error: error with one mask
    sampled_error: test error
  figures:
    inference:
      title: Averaging masks against one pass
      shows: >-
        A few sampled masks already have a lower loss than weight scaling, but it takes about a hundred to match its
        error. AP2 matches both in one pass.
      width: 1.2
      note: Lines are means over the seeds.
      panels:
        - &by_samples
          kind: series
          where: {arm: dropout}
          x: samples
          log_x: true
          bands: false
          methods: [dropout, scaling, analytic]
          y: [by_samples_sampled_loss, scaling_loss, analytic_loss]
          y_label: test loss
        - {<<: *by_samples, y: [by_samples_sampled_error, scaling_error, analytic_error], y_label: test error (%)}
    approximations:
      title: How close one pass comes to the ensemble
      shows: >-
        A shorter bar is closer to the mean over masks. AP2 is the closest, and scaling the weights twice is the
        worst mistake.
      width: 1.9
      height: 0.85
      panels:
        - kind: bars
          where: {arm: dropout}
          x_label: distance from the mean over masks (total variation)
          bars:
            - {label: weights scaled twice, metric: scaled_twice_distance, method: none}
            - {label: one mask, metric: one_sample_distance, method: dropout}
            - {label: weights not scaled, metric: unscaled_distance, method: none}
            - {label: weights scaled by p, metric: scaling_distance}
            - {label: AP2, metric: analytic_distance, method: analytic}
    noises:
      title: Dropout's noise in training
      shows: >-
        Gaussian noise gains about as much as Bernoulli masks do. One mask for a whole batch makes the gradient
        noisier than a mask for each example.
      width: 1.35
      height: 0.8
      panels:
        - kind: bars
          title: What it gains
          metric: test_error
          than: {arm: none}
          bars:
            - {label: Bernoulli, of: {arm: dropout}, method: dropout}
            - {label: Gaussian, of: {arm: gaussian_dropout}, method: gaussian_dropout}
            - {label: rate 0.001, of: {arm: faint}, method: none}
        - kind: bars
          title: What it costs
          where: {arm: dropout}
          x_label: variance of the gradient
          bars:
            - {label: a mask per batch, metric: mask_per_batch_gradient_variance, method: dropout}
            - {label: a mask per example, metric: dropout_gradient_variance, method: dropout}
            - {label: no masks, metric: none_gradient_variance, method: none}
  claims:
    - claim: Dropout lowers the test error
      source: 'Post "Dropout"'
      kind: less
      metric: test_error
      of: {arm: dropout}
      than: {arm: none}
      least_effect: 0.005
      control: &faint {description: a drop rate of 0.001, of: {arm: faint}}
    - claim: Gaussian noise works as well as Bernoulli noise
      source: &model 'Slide "Mathematical Model"'
      kind: same
      metric: test_error
      of: {arm: gaussian_dropout}
      than: {arm: dropout}
      least_effect: 0.005
      control: *faint
    - claim: Masks from Bernoulli(q), with q the drop probability, estimate the expected loss
      source: *model
      kind: same
      metric: swapped_loss
      than_metric: expected_loss
      of: {arm: dropout}
      ratio: true
      least_effect: 1.2
      control: {description: no masks at all, metric: scaling_loss}
      corrected:
        claim: One mask from Bernoulli(p) for each example estimates the expected loss
        metric: one_sample_loss
    - claim: Dropout raises the variance of the gradient
      source: *model
      kind: more
      metric: dropout_gradient_variance
      than_metric: none_gradient_variance
      of: {arm: dropout}
      ratio: true
      least_effect: 2
      control: *faint
    - claim: One mask for the whole batch serves as well as one for each example, in the variance of the gradient
      source: 'Post "Dropout"'
      kind: same
      metric: mask_per_batch_gradient_variance
      than_metric: dropout_gradient_variance
      of: {arm: dropout}
      ratio: true
      least_effect: 1.25
      control: {description: no masks at all, metric: none_gradient_variance}
      corrected:
        claim: A mask for each example gives a gradient of less variance than one for the batch
        kind: more
    - &closer
      claim: The whole network with scaled weights approximates the ensemble better than a subnetwork does
      source: 'Slide "Dropout"'
      kind: less
      metric: scaling_distance
      than_metric: one_sample_distance
      of: {arm: dropout}
      least_effect: 0.01
      control: *faint
    - <<: *closer
      claim: Scaling the weights by p brings the whole network closer to the ensemble
      source: *model
      than_metric: unscaled_distance
    - <<: *closer
      claim: Inverted dropout needs no scaling at test time, and a second one moves it away from the ensemble
      source: 'Post "Dropout"'
      than_metric: scaled_twice_distance
    - <<: *closer
      claim: An analytic approximation, AP2, is closer to the ensemble than weight scaling is
      source: *model
      metric: analytic_distance
      than_metric: scaling_distance
    - claim: The mean of f(xᵢ, zᵢ) over M inputs and masks acts as a committee, which errs less than one mask
      source: *model
      kind: less
      metric: mixed_inputs_error
      than_metric: one_sample_error
      of: {arm: dropout}
      least_effect: 0.01
      control: *faint
      corrected:
        claim: The mean over M masks for one input acts as a committee, and so does weight scaling
        comparisons: [{name: sampling, metric: sampled_error}, {name: weight scaling, metric: scaling_error}]
    - claim: Sampling generalizes slightly better than weight scaling
      source: *model
      kind: less
      than_metric: scaling_loss
      metric: sampled_loss
      of: {arm: dropout}
      least_effect: 0.02
      control: *faint
      published:
        value: 0.217
        than: 0.434
        source: Shekhovtsov and Flach, 2019
        recipe: theirs is an All-CNN on all of CIFAR-10, and ours an MLP on MNIST
  checks:
    - claim: Enough masks are drawn for sampling to reach the error of weight scaling
      kind: same
      metric: sampled_error
      than_metric: scaling_error
      of: {arm: dropout}
      least_effect: 0.005
