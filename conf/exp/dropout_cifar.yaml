# @package _global_
defaults:
  - override /dataset: cifar10
  - override /model: convnet
  - override /optimizer: sgd

dataset: {train_size: 2000, val_size: 2000, seed: "${seed}"}
model: {channels: [16, 32, 64, 64], kernels: [3, 3, 3, 3], strides: [2, 2, 2, 1]}
optimizer: {lr: 0.1, nesterov: true}
trainer: {epochs: 30, batch_size: 50, schedule: one_cycle, evaluations: 15}
probe: {examples: {}, dropout_variance: {}}

sweep:
  grid: [seed=range(6)]
  arms:
    none: []
    # Each rate had the lowest validation error on seed 100.
    dropout: [regularizer.dropout.rate=0.2]
    fast_dropout: [regularizer.fast_dropout.rate=0.4]
    analytic: [regularizer.analytic_dropout.rate=0.7]
    # This noise is too faint to matter, and serves as the control.
    faint: [regularizer.gaussian_dropout.rate=0.001]
    # These two show whether batch norm is to blame for the variance that AP2 misses.
    dropout_no_norm: [regularizer.dropout.rate=0.2, model.batch_norm=false, trainer.evaluations=1]
    analytic_no_norm: [regularizer.analytic_dropout.rate=0.7, model.batch_norm=false, trainer.evaluations=1]
  budgets:
    smoke: [probe.dropout_variance.samples=2]
    paper:
      - arms=[none,dropout,fast_dropout,analytic,faint]
      - seed=range(3)
      - model=all_cnn
      - regularizer.fast_dropout.rate=0.2
      - regularizer.analytic_dropout.rate=0.2
      - augmentation=[crop,flip]
      - augmentation.crop.pad=2
      - dataset={train_size:null,val_size:5000}
      - optimizer.lr=0.005
      - trainer={epochs:1200,batch_size:32,schedule:cosine,evaluations:60,compile:true}
    gpu:
      - optimizer.lr=0.04
      - trainer={epochs:240,batch_size:120,schedule:one_cycle,evaluations:10}

report:
  order: 18
  chapter: Noise and dropout
  is_headline: true
  title: Dropout on CIFAR-10
  question: Does dropout help a convolutional network, and can it work without sampling?
  summary: >-
    Dropout multiplies each unit by a random mask. Fast dropout and analytic dropout (AP2) replace the masks by a mean and
    a variance for each unit. They leave out the noise that units share, and their best rates are higher. A net that was
    trained with AP2 is also tested with AP2, and the others by weight scaling.
  formula:
    - '$a = W\, (x \odot Z)\, /\, p$'
    - '$Z \sim \mathrm{Bernoulli}(p)$'
    - '$p = 1 - \mathrm{rate}$'
  labels:
    none: no dropout
    fast_dropout: fast dropout
    analytic: analytic dropout (AP2)
    faint: faint noise (control)
    dropout_no_norm: dropout, no batch norm
    analytic_no_norm: AP2, no batch norm
    epochs_to_fit: epochs to a training loss of 0.5
    first_variance_share: share of the sampled variance
  derive:
    - {kind: epochs_to_reach, metric: train_loss, value: 0.5, name: epochs_to_fit}
  figures:
    dropout:
      shows: >-
        Without dropout, the training loss reaches zero and the validation loss climbs. With dropout or either
        approximation, the network fits more slowly and ends more accurate.
      single_panels: true
      note: Lines are means over the seeds.
      panels:
        - &curves
          kind: curves
          title: Training loss
          where: {arm: [none, dropout, fast_dropout, analytic]}
          settings: [regularizer.dropout.rate, regularizer.fast_dropout.rate, regularizer.analytic_dropout.rate]
          y: [train_loss]
          bands: false
        - {<<: *curves, title: Validation loss, y: [val_loss]}
        - {<<: *curves, title: Validation accuracy, y: [val_accuracy]}
    gains:
      title: What each method changes, against no dropout
      shows: >-
        Fast dropout keeps nearly all of dropout's gain. AP2 keeps less of the gain in error, and has the lowest
        loss.
      width: 1.35
      height: 0.75
      panels:
        - &gains
          kind: bars
          metric: test_error
          than: {arm: none}
          bars:
            - {label: dropout, of: {arm: dropout}, method: dropout}
            - {label: fast dropout, of: {arm: fast_dropout}, method: fast_dropout}
            - {label: AP2, of: {arm: analytic}, method: analytic}
        - {<<: *gains, metric: test_loss}
    variance:
      title: AP2's variance against that of sampled masks
      shows: >-
        AP2 has the right variance at the first noisy layer, and misses more of it at each later one. Batch norm is
        not the cause, since the same happens without it.
      same_y: true
      width: 1.2
      note: Each line is for the nets that one method trained. AP2 takes units to be independent, and misses the noise that they share.
      panels:
        - &variance
          kind: series
          title: With batch norm
          where: {arm: [dropout, analytic]}
          x: layer
          x_label: layer (the last is the output)
          y: [by_layer_variance_share]
          y_label: share of the sampled variance (%)
          y_range: [0, 1.15]
          guides: [{label: sampled masks, value: 1}]
        - {<<: *variance, title: Without batch norm, where: {arm: [dropout_no_norm, analytic_no_norm]}}
  claims:
    - claim: Dropout lowers the test error
      source: &slide 'Slide "CIFAR10 Example: Dropout"'
      kind: less
      metric: test_error
      of: {arm: dropout}
      than: {arm: none}
      least_effect: 0.01
      control: &faint {description: noise too faint to matter, of: {arm: faint}}
      published: &paper
        value: 0.062
        source: Shekhovtsov and Flach, 2019
        recipe: theirs is an All-CNN, trained on 45,000 images with crop and flip for about 1,200 epochs
    - claim: Dropout lowers the test loss
      source: *slide
      kind: less
      metric: test_loss
      of: {arm: dropout}
      than: {arm: none}
      ratio: true
      least_effect: 1.1
      control: *faint
      published: {<<: *paper, value: 0.434}
    - claim: Dropout needs more epochs to reach a given training loss
      source: *slide
      kind: more
      metric: epochs_to_fit
      of: {arm: dropout}
      than: {arm: none}
      ratio: true
      least_effect: 1.2
      control: *faint
    - &recovers
      claim: Fast dropout recovers most of dropout's gain in test error
      source: *slide
      kind: recovers
      metric: test_error
      of: {arm: fast_dropout}
      than: {arm: none}
      by: {arm: dropout}
      least_effect: 0.5
      control: *faint
    - <<: *recovers
      claim: Analytic dropout (AP2) recovers most of dropout's gain in test error
      of: {arm: analytic}
      published: {<<: *paper, value: 0.060}
    - <<: *recovers
      claim: Both approximations recover most of dropout's gain in test loss
      metric: test_loss
      of: {arm: [fast_dropout, analytic]}
      published: {<<: *paper, value: 0.363, of: {arm: analytic}}
  checks:
    - claim: At the first noisy layer, whose inputs are independent, AP2 gives the sampled variance
      of: {arm: [dropout, analytic, dropout_no_norm, analytic_no_norm]}
      metric: first_variance_share
      comparisons: [{name: not less, kind: at_least, limit: 0.8}, {name: not more, kind: at_most, limit: 1.25}]
