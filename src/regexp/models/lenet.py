"""The layout of LeNet-5 (LeCun et al., 1998), with ReLU."""

from torch import nn

from regexp.models.layers import image_channels


class LeNet(nn.Sequential):
    channels_last = True

    def __init__(self, input_shape: tuple[int, ...], outputs: int) -> None:
        channels = image_channels(input_shape)
        height, width = ((side // 2 - 4) // 2 for side in input_shape[1:])
        super().__init__(
            *(nn.Conv2d(channels, 6, 5, padding=2), nn.ReLU(), nn.AvgPool2d(2)),
            *(nn.Conv2d(6, 16, 5), nn.ReLU(), nn.AvgPool2d(2), nn.Flatten()),
            *(nn.Linear(16 * height * width, 120), nn.ReLU()),
            *(nn.Linear(120, 84), nn.ReLU()),
            nn.Linear(84, outputs),
        )
