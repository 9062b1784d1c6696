# Nine convolutions and no normalization, for 32 x 32 images.
_target_: regexp.models.all_cnn.AllCNN
