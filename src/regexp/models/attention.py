"""A small vision transformer: patches of the image attend to one another."""

import torch
from torch import Tensor, nn

from regexp.errors import UsageError
from regexp.models.layers import image_channels, residual_branch
from regexp.stack.fields import Count


class _Block(nn.Module):
    def __init__(self, width: int, heads: int, depths: tuple[float, float]) -> None:
        super().__init__()
        self.depths = depths
        self.norm = nn.LayerNorm(width)
        self.attend = nn.MultiheadAttention(width, heads, batch_first=True)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )

    def forward(self, tokens: Tensor) -> Tensor:
        normed = self.norm(tokens)
        attended = self.attend(normed, normed, normed, need_weights=False)[0]
        tokens = tokens + residual_branch(attended, self.depths[0])
        return tokens + residual_branch(self.mlp(tokens), self.depths[1])


class Attention(nn.Module):
    def __init__(
        self,
        input_shape: tuple[int, ...],
        outputs: int,
        patch: Count,
        width: Count,
        heads: Count,
        depth: Count,
    ) -> None:
        super().__init__()
        if width % heads:
            raise UsageError(f"model.width={width} must be a multiple of model.heads={heads}.")
        self.embed = nn.Conv2d(image_channels(input_shape), width, patch, stride=patch)
        patches = (input_shape[1] // patch) * (input_shape[2] // patch)
        self.position = nn.Parameter(torch.randn(patches, width))
        depths = [((block + 0.5) / depth, (block + 1) / depth) for block in range(depth)]
        self.blocks = nn.Sequential(*(_Block(width, heads, each) for each in depths))
        self.head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, outputs))

    def forward(self, images: Tensor) -> Tensor:
        tokens = self.embed(images).flatten(2).mT + self.position  # [example, patch, width]
        scores: Tensor = self.head(self.blocks(tokens).mean(1))
        return scores
