"""A convolutional net that learns CIFAR-10 in a few epochs, after Jordan (2024)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from regexp.models.layers import image_channels
from regexp.stack.fields import Count

PATCH, MIN_EIGENVALUE = 2, 5e-4


def _convolution(fan_in: int, width: int) -> nn.Conv2d:
    """Returns a convolution whose first filters are initialized to the identity."""
    convolution = nn.Conv2d(fan_in, width, 3, padding=1, bias=False)
    nn.init.dirac_(convolution.weight[:fan_in])
    return convolution


def _activation(width: int) -> list[nn.Module]:
    """Returns a batch norm that learns a shift but no scale, and a GELU."""
    norm = nn.BatchNorm2d(width, eps=1e-12, momentum=0.4)
    norm.weight.requires_grad_(False)
    return [norm, nn.GELU()]


class FastNet(nn.Module):
    channels_last = True

    def __init__(self, input_shape: tuple[int, ...], outputs: int, widths: Sequence[Count]) -> None:
        super().__init__()
        channels = image_channels(input_shape)
        fan_in = 2 * channels * PATCH**2
        self.whiten = nn.Conv2d(channels, fan_in, PATCH, bias=False).requires_grad_(False)
        layers: list[nn.Module] = [nn.GELU()]
        for width in widths:
            layers += [_convolution(fan_in, width), nn.MaxPool2d(2), *_activation(width)]
            layers += [_convolution(width, width), *_activation(width)]
            fan_in = width
        self.blocks = nn.Sequential(*layers)
        self.head = nn.Linear(fan_in, outputs, bias=False)
        nn.init.normal_(self.head.weight, std=1 / fan_in)

    def start_from_data(self, images: Tensor) -> None:
        """Sets the frozen first layer to whiten each patch, with both signs of each direction."""
        patches = images.unfold(2, PATCH, 1).unfold(3, PATCH, 1).permute(0, 2, 3, 1, 4, 5)
        rows = patches.flatten(3).flatten(1, 2)  # [image, patch, value]
        moments = (rows.mT @ rows).cpu().double().mean(0) / rows.shape[1]
        variances, directions = torch.linalg.eigh(moments)
        filters = (directions / (variances + MIN_EIGENVALUE).sqrt()).T
        self.whiten.weight.copy_(torch.cat([filters, -filters]).view(self.whiten.weight.shape))

    def forward(self, images: Tensor) -> Tensor:
        features = self.blocks(self.whiten(images))
        scores: Tensor = self.head(
            nn.functional.max_pool2d(features, features.shape[2:]).flatten(1)
        )
        return scores
