# Your own arrays x and y, in an .npz file.
_target_: regexp.datasets.arrays.NumpyArrays
path: ???
test_path: null
task: auto  # classification or regression
channels: auto  # first, last or none
standardize: auto
train_size: null
val_size: 0.2
test_size: 0.2
seed: 0
