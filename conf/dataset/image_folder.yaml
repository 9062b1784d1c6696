# Your own images, in a folder for each class, or listed in a table of paths and classes.
_target_: regexp.datasets.image_folder.ImageFolder
path: ???
test_path: null
size: 32  # pixels a side; with model=pretrained, the network's own
target: null  # for a table, its column of classes
group: auto  # and a column whose images stay together
standardize: auto
train_size: null
val_size: 0.2
test_size: 0.2
seed: 0
