"""Residual networks with pre-activation blocks."""

from collections.abc import Sequence
from typing import Literal

from torch import Tensor, nn

from regexp.models.layers import image_channels, residual_branch
from regexp.stack.fields import Count


def _activate(channels: int) -> nn.Sequential:
    return nn.Sequential(nn.BatchNorm2d(channels), nn.ReLU(inplace=True))


class _Block(nn.Module):
    def __init__(
        self, fan_in: int, width: int, stride: int, depth: float, activated_shortcut: bool
    ) -> None:
        super().__init__()
        self.depth, self.activated_shortcut = depth, activated_shortcut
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
        if self.project:
            shortcut = self.project(activated)
        else:
            shortcut = activated if self.activated_shortcut else x
        total: Tensor = branch + shortcut
        return total


class ResNet(nn.Sequential):
    """PreAct ResNet (He et al., 2016) or WideResNet (Zagoruyko and Komodakis, 2016).

    Each entry of `widths` is a stage of `blocks` blocks; stages after the first halve the image.
    `stem_norm` and `final_norm` add batch norm and ReLU before the first block and after the last.
    A shortcut that keeps the shape carries the block's raw input, or with `activated_shortcuts`
    that input after batch norm and ReLU, as in the mixup paper's code.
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
        stem_norm: bool = False,
        activated_shortcuts: bool = False,
        init: Literal["fan_in", "he"] = "fan_in",
    ) -> None:
        layers: list[nn.Module] = [
            nn.Conv2d(image_channels(input_shape), stem, 3, 1, 1, bias=False)
        ]
        if stem_norm:
            layers.append(_activate(stem))
        fan_in = stem
        for stage, width in enumerate(widths):
            for block in range(blocks):
                depth = (stage * blocks + block + 1) / (len(widths) * blocks)
                stride = 2 if stage and not block else 1
                layers.append(_Block(fan_in, width, stride, depth, activated_shortcuts))
                fan_in = width
        if final_norm:
            layers.append(_activate(fan_in))
        scores = nn.Linear(fan_in, outputs)
        super().__init__(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), scores)
        if init == "he":
            for layer in self.modules():
                if isinstance(layer, nn.Conv2d | nn.Linear):
                    nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
            nn.init.zeros_(scores.bias)
