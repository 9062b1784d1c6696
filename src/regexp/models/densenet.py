"""DenseNet-BC (Huang et al., 2017): bottleneck layers, and transitions that halve the channels."""

import torch
from torch import Tensor, nn

from regexp.models.layers import image_channels
from regexp.stack.fields import Count


def _activated_convolution(fan_in: int, width: int, kernel: int) -> nn.Sequential:
    convolution = nn.Conv2d(fan_in, width, kernel, padding=kernel // 2, bias=False)
    return nn.Sequential(nn.BatchNorm2d(fan_in), nn.ReLU(inplace=True), convolution)


class _Bottleneck(nn.Module):
    def __init__(self, fan_in: int, growth: int) -> None:
        super().__init__()
        self.narrow = _activated_convolution(fan_in, 4 * growth, 1)
        self.grow = _activated_convolution(4 * growth, growth, 3)

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([x, self.grow(self.narrow(x))], 1)


class DenseNet(nn.Sequential):
    """Three dense blocks. As in the authors' code, convolutions start from N(0, 2 / fan-out)."""

    channels_last = True

    def __init__(
        self, input_shape: tuple[int, ...], outputs: int, growth: Count, layers_per_block: Count
    ) -> None:
        width = 2 * growth
        layers: list[nn.Module] = [
            nn.Conv2d(image_channels(input_shape), width, 3, 1, 1, bias=False)
        ]
        for block in range(3):
            if block:
                layers += [_activated_convolution(width, width // 2, 1), nn.AvgPool2d(2)]
                width //= 2
            for _ in range(layers_per_block):
                layers.append(_Bottleneck(width, growth))
                width += growth
        layers += [nn.BatchNorm2d(width), nn.ReLU(inplace=True), nn.AdaptiveAvgPool2d(1)]
        scores = nn.Linear(width, outputs)
        super().__init__(*layers, nn.Flatten(), scores)
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_normal_(layer.weight, mode="fan_out", nonlinearity="relu")
        nn.init.zeros_(scores.bias)
