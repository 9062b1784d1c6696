"""Residual networks with pre-activation blocks."""

from collections.abc import Sequence

from torch import Tensor, nn

from regexp.models.layers import image_channels, residual_branch
from regexp.stack.fields import Count


def _activate(channels: int) -> nn.Sequential:
    return nn.Sequential(nn.BatchNorm2d(channels), nn.ReLU(inplace=True))


class _Block(nn.Module):
    def __init__(self, fan_in: int, width: int, stride: int, depth: float) -> None:
        super().__init__()
        self.depth = depth
        self.activate = _activate(fan_in)
        self.residual = nn.Sequential(
            nn.Conv2d(fan_in, width, 3, stride, 1, bias=False),
            _activate(width),
            nn.Conv2d(width, width, 3, 1, 1, bias=False),
        )
        reshapes = stride != 1 or fan_in != width
        self.project = nn.Conv2d(fan_in, width, 1, stride, bias=False) if reshapes else None

    def forward(self, x: Tensor) -> Tensor:
        activated = self.activate(x)
        branch = residual_branch(self.residual(activated), self.depth)
        total: Tensor = branch + (self.project(activated) if self.project else x)
        return total


class ResNet(nn.Sequential):
    """PreAct ResNet (He et al., 2016) or WideResNet (Zagoruyko and Komodakis, 2016).

    Each entry of `widths` is a stage of `blocks` blocks; stages after the first halve the image.
    """

    channels_last = True

    def __init__(
        self,
        input_shape: tuple[int, ...],
        outputs: int,
        stem: Count,
        widths: Sequence[Count],
        blocks: Count,
        final_norm: bool,
    ) -> None:
        layers: list[nn.Module] = [
            nn.Conv2d(image_channels(input_shape), stem, 3, 1, 1, bias=False)
        ]
        fan_in = stem
        for stage, width in enumerate(widths):
            for block in range(blocks):
                depth = (stage * blocks + block + 1) / (len(widths) * blocks)
                layers.append(_Block(fan_in, width, 2 if stage and not block else 1, depth))
                fan_in = width
        if final_norm:
            layers.append(_activate(fan_in))
        super().__init__(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(fan_in, outputs))
