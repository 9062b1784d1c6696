# @package _global_
defaults:
  - override /dataset: cifar10
  - override /model: convnet
  - override /optimizer: sgd

# Mixup helps a net that has long since fitted its training set, so the images are few.
dataset: {train_size: 1000, val_size: 1000, seed: "${seed}"}
model: {channels: [16, 32, 64, 128], kernels: [3, 3, 3, 3], strides: [2, 2, 2, 2]}
optimizer: {lr: 0.2, nesterov: true}
augmentation: {crop: {pad: 2}, flip: {}}
trainer: {epochs: 125, batch_size: 100, schedule: one_cycle, evaluations: 10}
probe: {calibration: {}, examples: {}}

sweep:
  grid: [seed=range(5), "dataset=cifar10,cifar100", "dataset.label_noise=0,0.2"]
  arms:
    erm: []
    mixup: [augmentation.mixup.alpha=1]
    # These are the controls: they stop before the net can overfit.
    erm_short: [dataset=cifar10, trainer.epochs=5, trainer.evaluations=1]
    mixup_short: [dataset=cifar10, trainer.epochs=5, trainer.evaluations=1, augmentation.mixup.alpha=1]
  budgets:
    smoke: ["arms=[erm,mixup]", dataset=cifar10]
    paper:
      - arms=[erm,mixup]
      - seed=range(3)
      - model=preact_resnet18,wide_resnet,densenet
      - dataset={train_size:null,val_size:0,label_noise:0}
      - augmentation.crop.pad=4
      - augmentation.mixup.per_example=false
      - regularizer=l2
      - regularizer.l2={lam:1e-4,biases:true}
      - optimizer={lr:0.1,nesterov:false}
      - trainer={epochs:200,batch_size:128,schedule:steps,evaluations:40,compile:true}
    gpu: [dataset=cifar10, model=preact_resnet18, seed=0, trainer.evaluations=10]
  when:
    budget=paper model=wide_resnet:
      - trainer.milestones=[0.3,0.6,0.9]

report:
  order: 12
  chapter: Data augmentation
  is_headline: true
  title: Mixup on CIFAR
  question: Does mixup lower the test error on real images?
  summary: >-
    A net that has fitted its training set grows ever more confident, in its mistakes too. Training on blends of
    two images and their labels prevents that and lowers the test error, also when some of the labels are wrong.
  formula:
    - '$\tilde{x} = \lambda x_i + (1 - \lambda)\, x_j$'
    - '$\tilde{y} = \lambda y_i + (1 - \lambda)\, y_j$'
    - '$\lambda \sim \mathrm{Beta}(\alpha, \alpha)$'
  labels:
    erm: ERM
    erm_short: ERM, 5 epochs
    mixup_short: mixup, 5 epochs
    dataset.label_noise=0: ""
    dataset.label_noise=0.2: noisy
    test_loss: test NLL
    convnet: small convnet
    preact_resnet18: PreAct ResNet-18
    wide_resnet: WideResNet-28-10
    densenet: DenseNet-BC-190
  figures:
    mixup:
      shows: >-
        Without mixup, the training loss goes to zero and the validation loss climbs. With mixup it stays low, and
        the test error is lower on all four data sets.
      single_panels: true
      width: 1.1
      note: Values are means over the seeds.
      panels:
        - &curves
          kind: curves
          where: {arm: [erm, mixup], dataset: cifar10, dataset.label_noise: 0}
          title: Training loss on CIFAR-10
          y: [train_loss]
          bands: false
        - {<<: *curves, title: Validation loss on CIFAR-10, y: [val_loss]}
        - kind: bars
          title: Mixup against ERM
          each: [model]
          metric: test_error
          than: {arm: erm}
          bars:
            - {label: CIFAR-10, where: {dataset: cifar10, dataset.label_noise: 0}, of: &mixup {arm: mixup}, method: mixup}
            - {label: CIFAR-100, where: {dataset: cifar100, dataset.label_noise: 0}, of: *mixup, method: mixup}
            - {label: "CIFAR-10,\n20% random labels", where: {dataset: cifar10, dataset.label_noise: 0.2}, of: *mixup, method: mixup}
            - {label: "CIFAR-100,\n20% random labels", where: {dataset: cifar100, dataset.label_noise: 0.2}, of: *mixup, method: mixup}
  tables:
    mixup:
      rows: &rows [[dataset, dataset.label_noise], model]
      columns: &columns {ERM: {arm: erm}, mixup: {arm: mixup}}
      metrics: [test_error]
      note: &noisy In the noisy rows, 20% of the training labels are random.
      source: Zhang et al.
      recipe: theirs train on all 50,000 images for 200 epochs, and give the median of the last ten epochs
      published:
        - {row: [cifar10, 0, preact_resnet18], values: [5.6, 4.2]}
        - {row: [cifar10, 0, wide_resnet], values: [3.8, 2.7]}
        - {row: [cifar10, 0, densenet], values: [3.7, 2.7]}
        - {row: [cifar100, 0, preact_resnet18], values: [25.6, 21.1]}
        - {row: [cifar100, 0, wide_resnet], values: [19.4, 17.5]}
        - {row: [cifar100, 0, densenet], values: [19.0, 16.8]}
    confidence: {rows: *rows, columns: *columns, metrics: [test_loss, test_ece], note: *noisy}
  claims:
    - &lower_error
      claim: Mixup lowers the test error on CIFAR-10 and CIFAR-100
      source: 'Slide "Data Augmentation (Image Classification)": the mixup table'
      kind: less
      metric: test_error
      where: {dataset.label_noise: 0}
      of: {arm: mixup}
      than: {arm: erm}
      comparisons:
        - {name: CIFAR-10, where: {dataset: cifar10, dataset.label_noise: 0}}
        - {name: CIFAR-100, where: {dataset: cifar100, dataset.label_noise: 0}}
      least_effect: 0.005  # This is half of the smallest gain in the slide's table.
      control:
        description: runs too short to overfit
        comparisons: [{of: {arm: mixup_short}, than: {arm: erm_short}}]
      published:
        value: 0.042
        than: 0.056
        source: Zhang et al., 2018
        recipe: theirs is a PreAct ResNet-18 on all 50,000 images of CIFAR-10, ours a small net on 1,000
      budgets: [smoke, quick]
    - claim: With 20% random labels, mixup lowers the test error too
      source: Zhang et al., 2018, on the memorization of corrupted labels
      kind: less
      metric: test_error
      where: {dataset.label_noise: 0.2}
      of: {arm: mixup}
      than: {arm: erm}
      least_effect: 0.005
      control: &short {description: runs too short to overfit, of: {arm: mixup_short}, than: {arm: erm_short}}
      budgets: [smoke, quick]
    - claim: Mixup tempers the net's confidence, which lowers the test NLL
      source: 'Slide "Data Augmentation (Image Classification)": smoother confidences'
      kind: less
      metric: test_loss
      of: {arm: mixup}
      than: {arm: erm}
      ratio: true
      least_effect: 1.05
      control: *short
      budgets: [smoke, quick]
    - <<: *lower_error
      claim: Mixup lowers the test error of each of the paper's nets
      comparisons: null
      control: {description: the error on the training images, metric: train_error}
      published: null  # The table compares each row with the published one.
      budgets: [paper, gpu]
