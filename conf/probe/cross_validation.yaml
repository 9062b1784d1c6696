# @package probe.cross_validation
# The loss and error of K-fold cross-validation, for small models on generated data.
_target_: regexp.probes.cross_validation.CrossValidation
folds: 5  # null: none
