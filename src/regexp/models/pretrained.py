"""A pretrained backbone under a new linear head, which starts at zero.

Planning loads the backbone. If it is frozen, the data set gives its features and the heads train
as a stack. If not, the model becomes `FineTuned`.
"""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from regexp.models.backbones import check_images
from regexp.models.base import StackableModel
from regexp.models.layers import hidden_layer, without_hooks
from regexp.models.perceptron import Layers, Perceptron
from regexp.stack.components import build
from regexp.stack.fields import Count, NonNegative, Unnamed
from regexp.stack.network import ForwardHooks, Network
from regexp.stack.streams import Streams


@dataclass(frozen=True, kw_only=True)
class Pretrained(StackableModel):
    name: str
    file: Annotated[str | None, Unnamed]
    size: Annotated[int, Field(ge=4, le=1024)] | None
    freeze: bool
    views: Count
    backbone_lr_scale: NonNegative
    freeze_batch_norm: bool
    stand_in: bool = False

    def network(self, input_shape: tuple[int, ...], outputs: int, streams: Streams) -> Network:
        return _Head(Perceptron(init_scale=0), [input_shape[-1], outputs], streams)

    def parameter_count(self, input_shape: tuple[int, ...], outputs: int) -> int:
        return (input_shape[-1] + 1) * outputs


class _Head(Layers):
    """The features are the network's last hidden layer, so dropout acts on them."""

    def preprocess(self, x: Tensor) -> Tensor:
        return x[:, :, 0] if x.ndim == 4 else x  # An augmentation puts its view first.

    def forward(self, x: Tensor, hooks: ForwardHooks, training: bool) -> Tensor:
        return super().forward(hooks.hidden(1, x) if hooks.hidden else x, hooks, training)


class FineTuned(nn.Module):
    """`backbone` has the settings of a `Backbone`. Without `pretrained`, its weights are random."""

    capturable = False

    def __init__(
        self,
        input_shape: tuple[int, ...],
        outputs: int,
        backbone: dict[str, Any],
        backbone_lr_scale: float,
        freeze_batch_norm: bool,
        pretrained: bool = True,
    ) -> None:
        super().__init__()
        check_images(input_shape)
        described = build([backbone])
        self.backbone = described.pretrained() if pretrained else described.untrained()
        self.head = nn.Linear(described.width, outputs)
        for parameter in self.head.parameters():
            nn.init.zeros_(parameter)  # A random head would send noise into the backbone.
        self.lr_scale_by_part = {"backbone": backbone_lr_scale}
        for layer in self.backbone.modules() if freeze_batch_norm else ():
            if isinstance(layer, _BatchNorm):
                layer.eval().requires_grad_(False)

    def forward(self, x: Tensor) -> Tensor:
        # Noise between the pretrained layers would undo what they have learned.
        return self.head(hidden_layer(without_hooks(self.backbone, x)))  # type: ignore[no-any-return]
