"""Ordinary torch training on images, from tensors in memory or through a DataLoader."""

from collections.abc import Callable, Iterable

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.utils.data import Dataset


class PerImage(Dataset):
    """What torchvision's data sets do: a PIL image for each example, transformed by itself."""

    def __init__(self, images: np.ndarray, labels: np.ndarray, fitted: dict, augment: bool) -> None:
        self.images, self.labels = images.transpose(0, 2, 3, 1).squeeze().copy(), labels
        self.mean, self.std = (torch.tensor(fitted[key])[:, None, None] for key in ("mean", "std"))
        self.augment = augment

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: int) -> tuple[Tensor, int]:
        image = Image.fromarray(self.images[index])
        if self.augment:
            left, top, flip = np.random.randint([9, 9, 2]).tolist()
            image = ImageOps.expand(image, 4).crop((left, top, left + 32, top + 32))
            image = ImageOps.mirror(image) if flip else image
        pixels = torch.from_numpy(np.atleast_3d(np.array(image))).permute(2, 0, 1)
        return (pixels / 255 - self.mean) / self.std, self.labels[index]


def stepper(net: nn.Module, mixup: bool = False, **sgd: float) -> Callable[[Tensor, Tensor], None]:
    optimizer = torch.optim.SGD(net.parameters(), momentum=0.9, fused=True, **sgd)

    def step(x: Tensor, y: Tensor) -> None:
        if mixup:
            lam, partner = np.random.beta(1, 1), torch.randperm(len(x), device=x.device)
            outputs = net(lam * x + (1 - lam) * x[partner])
            loss = lam * cross_entropy(outputs, y) + (1 - lam) * cross_entropy(outputs, y[partner])
        else:
            loss = cross_entropy(net(x), y)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

    return step


def dropout_mlp(
    rate: float, batches: Iterable[tuple[Tensor, Tensor]], device: str = "cpu"
) -> nn.Module:
    layers = [nn.Linear(784, 256), nn.ReLU(inplace=True), nn.Dropout(rate), nn.Linear(256, 10)]
    net = nn.Sequential(nn.Flatten(), *layers).to(device)
    step = stepper(net, lr=0.02)
    for x, y in batches:
        step(x, y)
    return net.eval()
