# @package _global_
defaults:
  - override /dataset: cifar10
  - override /model: convnet
  - override /optimizer: sgd

dataset: {train_size: 1000, val_size: 1000, seed: "${seed}"}
model: {channels: [16, 32, 64], kernels: [3, 3, 3], strides: [2, 2, 2]}
optimizer: {lr: 0.2}
trainer: {epochs: 40, batch_size: 50, schedule: one_cycle, evaluations: 8}
probe:
  examples: {}
  transforms:
    tested: [crop, rotation]
    augmentations:
      {crop: {pad: 6}, rotation: {degrees: 45}, scale: {amount: 0.4}, flip: {}, warp: {pixels: 2},
       brightness: {amount: 0.5}, contrast: {amount: 0.5}, blur: {sigma: 1.5}, sharpen: {amount: 3},
       low_pass: {amount: 0.8}, acquisition_noise: {std: 0.12}, cutout: {}, mixup: {alpha: 4}, cutmix: {}}

sweep:
  grid: [seed=range(5)]
  arms:
    none: []
    crop: ["augmentation.crop.pad=2,4,8,16,28"]
    # A turn of one degree is too small to matter, and serves as the control.
    rotation: ["augmentation.rotation.degrees=1,10,25,60,180"]
    photometric: ["augmentation.brightness.amount=0.15,0.4", "augmentation.contrast.amount=${augmentation.brightness.amount}"]
    filters: ["augmentation.blur.sigma=0.5,1", "augmentation.sharpen.amount=${augmentation.blur.sigma}"]
    noise: ["augmentation.acquisition_noise.std=0.1,0.4"]
    half_kept: ["augmentation.crop={pad:28,keep:0.5}"]
    rarely_kept: ["augmentation.crop={pad:28,keep:0.01}"]
  budgets:
    smoke: [augmentation.crop.pad=4, augmentation.rotation.degrees=25]
    paper:
      - model=preact_resnet18
      - dataset={train_size:null,val_size:5000}
      - optimizer.lr=0.1
      - trainer={epochs:100,batch_size:128,evaluations:20,compile:true}

report:
  order: 10
  chapter: Data augmentation
  title: Augmentation on CIFAR-10
  question: Which changes to the training images help, and how much change is too much?
  summary: >-
    A transform helps while its images still look like the data, and can hurt once they do not. A network
    that was trained on a transform also loses less when the test images undergo it.
  formula: '$\min_w\ \dfrac{1}{n} \sum_{i=1}^{n} \mathrm{E}_T\ \ell\,(f_w(T(x_i)), y_i)$'
  labels:
    crop_error: with test images shifted by up to 6 pixels
    rotation_error: with test images turned by up to 45°
    augmentation.crop.pad: largest shift in training (pixels)
    augmentation.rotation.degrees: largest turn in training (degrees)
    cutmix: CutMix
  derive:
    - {kind: epochs_to_reach, value: 0.3}
  figures:
    augmentation:
      title: Error against the strength of a transform
      shows: >-
        The test error falls with moderate shifts and turns, and rises again with large ones. The error on
        transformed test images falls much further.
      width: 1.25
      height: 1.1
      same_y: true
      panels:
        - &strength
          kind: sweep
          title: Shifts
          where: {arm: crop}
          zero: {arm: none}
          x: augmentation.crop.pad
          y: [test_error, crop_error]
          guides: [{label: no augmentation, where: {arm: none}, metric: test_error, below: true}]
        - <<: *strength
          title: Turns
          where: {arm: rotation}
          x: augmentation.rotation.degrees
          y: [test_error, rotation_error]
          guides: [{label: no augmentation, where: {arm: none}, metric: test_error, below: true, at: 0}]
    kinds:
      title: Each kind of transform against no augmentation
      shows: >-
        A bar to the left of zero is a gain. The geometric transforms gain the most.
      width: 2
      note: Each seed has the strength that is best on its validation data.
      panels:
        - kind: bars
          metric: test_error
          than: {arm: none}
          bars:
            - {label: shifts, of: &crop {arm: crop, augmentation.crop.pad: best_error}}
            - {label: turns, of: &rotation {arm: rotation, augmentation.rotation.degrees: best_error}}
            - {label: brightness and contrast, of: &photometric {arm: photometric, augmentation.brightness.amount: best_error}}
            - {label: blur and sharpening, of: &filters {arm: filters, augmentation.blur.sigma: best_error}}
            - {label: acquisition noise, of: &noise {arm: noise, augmentation.acquisition_noise.std: best_error}}
    gallery:
      title: Random transforms
      shows: >-
        Each transform changes how the images look, but not what they show. Mixup and CutMix blend two images, and
        their labels too.
      columns: 5
      width: 0.5
      height: 0.6
      panels:
        - kind: gallery
          transforms: [original, scale, crop, rotation, flip, warp, brightness, contrast, blur, sharpen,
                       low_pass, acquisition_noise, cutout, mixup, cutmix]
  claims:
    - &helps
      claim: Geometric transforms lower the test error
      source: 'Slide "Data Augmentation (Image Classification)"'
      kind: less
      metric: test_error
      than: {arm: none}
      least_effect: 0.01
      comparisons: [{name: shifts, of: *crop}, {name: turns, of: *rotation}]
      control: {description: turns of at most 1°, comparisons: [{of: {arm: rotation, augmentation.rotation.degrees: min}}]}
    - {<<: *helps, claim: Photometric transforms lower the test error, comparisons: [{of: *photometric}]}
    - {<<: *helps, claim: Filters lower the test error, comparisons: [{of: *filters}]}
    - {<<: *helps, claim: Simulated acquisition noise lowers the test error, comparisons: [{of: *noise}]}
    - <<: *helps
      claim: Training on a transform makes the network robust to it
      metric: rotation_error
      comparisons:
        - {name: shifts, metric: crop_error, of: {arm: crop, augmentation.crop.pad: 8}}
        - {name: turns, of: {arm: rotation, augmentation.rotation.degrees: 60}}
    - <<: *helps
      claim: A transform that alters the data too much raises the test error
      kind: more
      comparisons: [{of: &too_much {arm: crop, augmentation.crop.pad: max}}]
    - <<: *helps
      claim: Keeping the original image half of the time lowers the error of such a transform
      than: *too_much
      comparisons: [{of: {arm: half_kept}}]
      control: {description: keeping one image in a hundred, comparisons: [{of: {arm: rarely_kept}}]}
    - <<: *helps
      claim: Augmentation needs more epochs to reach the same training loss
      kind: more
      metric: epochs_to_reach
      ratio: true
      least_effect: 1.25
      comparisons: [{of: {arm: crop, augmentation.crop.pad: 4}}]
