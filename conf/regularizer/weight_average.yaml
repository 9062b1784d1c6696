# @package regularizer.weight_average
# Evaluate and deliver an average of the weights: EMA or SWA.
_target_: regexp.regularizers.weight_average.WeightAverage
kind: ema  # or swa
window: 0.1  # the fraction of the run that is averaged
decay: null  # for ema, in place of the one that follows from the window
