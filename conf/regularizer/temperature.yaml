# @package regularizer.temperature
# Divide the logits by this value when evaluating and predicting. compare fits it for each method.
_target_: regexp.regularizers.temperature.Temperature
value: 1.0
