"""Plain convolutional networks that shrink the image by strides."""

from collections.abc import Sequence

from torch import nn

from regexp.errors import UsageError
from regexp.models.layers import image_channels
from regexp.stack.fields import Count


class ConvNet(nn.Sequential):
    """Applies a convolution, batch norm and ReLU for each entry of `channels`.

    An average over the image and a linear layer follow.
    """

    channels_last = True

    def __init__(
        self,
        input_shape: tuple[int, ...],
        outputs: int,
        channels: Sequence[Count],
        kernels: Sequence[Count],
        strides: Sequence[Count],
        batch_norm: bool = True,
    ) -> None:
        if not len(channels) == len(kernels) == len(strides):
            raise UsageError(
                "model.channels, model.kernels and model.strides need one entry a layer, but have "
                f"{len(channels)}, {len(kernels)} and {len(strides)}. Give all three."
            )
        layers: list[nn.Module] = []
        fan_in = image_channels(input_shape)
        for width, kernel, stride in zip(channels, kernels, strides, strict=True):
            convolution = nn.Conv2d(fan_in, width, kernel, stride, kernel // 2, bias=not batch_norm)
            norm = [nn.BatchNorm2d(width)] if batch_norm else []
            layers += [convolution, *norm, nn.ReLU(inplace=True)]
            fan_in = width
        super().__init__(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(fan_in, outputs))
