# @package _global_
defaults:
  - override /dataset: cifar10
  - override /model: convnet
  - override /optimizer: sgd

dataset: {train_size: 2500, val_size: 2000}
model: {channels: [32, 64, 128, 128], kernels: [3, 3, 3, 1], strides: [2, 2, 2, 1]}
optimizer: {lr: 0.2}
trainer: {epochs: 40, batch_size: 100, schedule: one_cycle, evaluations: 2}
probe:
  transforms:
    tested: [crop, rotation]
    augmentations:
      {crop: {pad: 6}, rotation: {degrees: 45}, scale: {amount: 0.4}, flip: {}, warp: {pixels: 2},
       brightness: {amount: 0.6}, contrast: {amount: 0.9}, blur: {sigma: 2}, sharpen: {amount: 4},
       low_pass: {amount: 0.95}, acquisition_noise: {std: 0.25}, cutout: {}, mixup: {alpha: 4}, cutmix: {}}

sweep:
  grid: [seed=range(3)]
  arms:
    none: []
    crop: ["augmentation.crop.pad=3,10,28"]
    rotation: ["augmentation.rotation.degrees=15,45,180"]
  budgets:
    smoke: [augmentation.crop.pad=3, augmentation.rotation.degrees=45]
    paper:
      - model=preact_resnet18
      - dataset={train_size:null,val_size:5000}
      - optimizer.lr=0.1
      - trainer={epochs:100,batch_size:128,evaluations:20,compile:true}

report:
  order: 10
  title: Augmentation on CIFAR-10
  summary: >-
    Small shifts and turns lower the test error, and large ones raise it, because the images stop looking
    like the data. A network trained on a transform also loses less when the test images undergo it.
  formula: minimise the mean over examples and transforms T of loss(f(T(x)), y)
  labels:
    crop_error: on shifted test images
    rotation_error: on turned test images
    augmentation.crop.pad: largest shift in training (pixels)
    augmentation.rotation.degrees: largest turn in training (degrees)
    cutmix: CutMix
  figures:
    augmentation:
      width: 1.2
      panels:
        - {kind: sweep, title: Crop, where: {arm: crop}, zero: {arm: none}, x: augmentation.crop.pad, y: [test_error, crop_error]}
        - {kind: sweep, title: Rotation, where: {arm: rotation}, zero: {arm: none}, x: augmentation.rotation.degrees, y: [test_error, rotation_error]}
    gallery:
      title: Random transforms
      columns: 5
      width: 0.5
      height: 0.6
      panels:
        - kind: gallery
          transforms: [original, scale, crop, rotation, flip, warp, brightness, contrast, blur, sharpen,
                       low_pass, acquisition_noise, cutout, mixup, cutmix]
  claims:
    - {claim: Moderate cropping helps, kind: less, metric: test_error, of: {arm: crop, augmentation.crop.pad: min}, than: {arm: none}}
    - {claim: Moderate rotation helps, kind: less, metric: test_error, of: {arm: rotation, augmentation.rotation.degrees: min}, than: {arm: none}}
    - {claim: Too much cropping hurts, kind: more, metric: test_error, of: {arm: crop, augmentation.crop.pad: max}, than: {arm: none}}
    - {claim: Too much rotation hurts, kind: more, metric: test_error, of: {arm: rotation, augmentation.rotation.degrees: max}, than: {arm: none}}
    - {claim: Cropping makes the network robust to shifts, kind: less, metric: crop_error, of: {arm: crop, augmentation.crop.pad: min}, than: {arm: none}}
    - {claim: Rotation makes it robust to turns, kind: less, metric: rotation_error, of: {arm: rotation, augmentation.rotation.degrees: 45}, than: {arm: none}}
