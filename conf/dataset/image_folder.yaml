# Your own images, in a folder for each class.
_target_: regexp.datasets.image_folder.ImageFolder
path: ???
test_path: null
size: 32  # pixels a side
standardize: auto
train_size: null
val_size: 0.2
test_size: 0.2
seed: 0
