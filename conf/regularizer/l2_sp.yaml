# @package regularizer.l2_sp
# lam · ½‖w - w₀‖²: decay towards the starting weights, for fine-tuning.
_target_: regexp.regularizers.l2_sp.L2SP
lam: 1.0e-2
biases: false
