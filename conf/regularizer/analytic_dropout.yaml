# @package regularizer.analytic_dropout
# Dropout's expectation, by carrying means and variances (AP2).
_target_: regexp.regularizers.analytic_dropout.AnalyticDropout
rate: 0.2
input_rate: 0.0
evaluation: analytic  # or scaling, which ignores the variance in evaluation and prediction
