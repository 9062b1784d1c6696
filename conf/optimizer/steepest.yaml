# Steepest descent with steps of length lr in the p-norm. Use it with trainer.schedule=cosine.
_target_: regexp.optimizers.steepest.SteepestDescent
lr: 0.1
p: 2.0
