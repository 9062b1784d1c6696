"""The All-CNN of Springenberg et al. (2015), unpadded as Shekhovtsov and Flach (2019) use it."""

from torch import nn

from regexp.models.layers import image_channels

# Each layer has its channels, kernel size and stride.
LAYERS = [(96, 3, 1), (96, 3, 1), (96, 3, 2), (192, 3, 1), (192, 3, 1), (192, 3, 2), (192, 3, 1)]
LAYERS += [(192, 1, 1)]


class AllCNN(nn.Sequential):
    channels_last = True

    def __init__(self, input_shape: tuple[int, ...], outputs: int) -> None:
        layers: list[nn.Module] = []
        fan_in = image_channels(input_shape)
        for width, kernel, stride in LAYERS:
            convolution = nn.Conv2d(fan_in, width, kernel, stride)
            # With no normalization, torch's default initialization lets the signal die out.
            nn.init.kaiming_normal_(convolution.weight, nonlinearity="relu")
            layers += [convolution, nn.ReLU(inplace=True)]
            fan_in = width
        scores = nn.Conv2d(fan_in, outputs, 1)
        super().__init__(*layers, scores, nn.AdaptiveAvgPool2d(1), nn.Flatten())
