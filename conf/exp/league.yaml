# @package _global_
sweep:
  comparison:
    - dataset=mnist
    - dataset={train_size:1000,val_size:3000,seed:10}
    - model.hidden=[128]
    - trainer={epochs:50,batch_size:100}
    - regularizer.dropout.input_rate=0
    - search={strengths:4,learning_rates:2,decays:[0],rounds:2,round_size:3,combine:3,uncalibrated:true}
    # With L2 decay beside it, a method that does nothing would show the decay's gain.
    - search.with_decay=false
    - seed=10
    # Stochastic depth needs residual blocks, and L2-SP needs pretrained weights.
    - "methods=[weight_decay,l1,lp,group_norm,max_norm,dropout,gaussian_dropout,fast_dropout,analytic_dropout,\
       input_noise,feature_noise,weight_noise,gradient_noise,label_smoothing,sam,weight_average,early_stopping,\
       crop,rotation,scale,warp,flip,brightness,contrast,blur,sharpen,low_pass,acquisition_noise,cutout,mixup,\
       cutmix,trivial_augment]"
  budgets:
    smoke: ["methods=[dropout,crop,mixup]", "search={strengths:2,learning_rates:1,rounds:1,round_size:1}", trainer.epochs=2]
    paper:
      - dataset={train_size:5000,val_size:10000}
      - model.hidden=[512,512]
      - trainer.epochs=100
      - search={strengths:6,learning_rates:3,rounds:3,round_size:6,seeds:10}

report:
  order: 25
  chapter: Other regularizers
  title: Every regularizer on one problem
  question: If each method is tuned with the same effort, which helps most, and at what cost?
  formula: '$\mathrm{gain} = \text{test loss without the method} - \text{test loss with it}$'
  ranking: {}
  figures:
    league:
      title: Each method's gain and its cost
      shows: >-
        A point to the left of zero is a gain over no regularizer. The lines with a plus sign combine the methods
        that were best on validation data.
      columns: 3
      width: 1.3
      height: 3.1
      same_y: true
      panels:
        - {kind: differences, metric: loss}
        - {kind: differences, metric: error}
        - {kind: costs}
