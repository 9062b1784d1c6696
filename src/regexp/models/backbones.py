"""Pretrained networks from timm, without their classifiers."""

import copy
import hashlib
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from regexp.errors import RegexpError, UsageError, suggestion
from regexp.models.layers import image_channels
from regexp.stack.components import TARGET, Settings, target_of
from regexp.stack.fields import Unnamed
from regexp.stack.global_generators import forked, seed_all

WEIGHTS = "model.safetensors"
STAND_IN = "stand-in"
"""The name of a tiny network with random weights, which needs neither timm nor a download."""
# On a CPU, the activations of a few large images stay in the cache.
PIXELS_AT_ONCE = {"cpu": 4 * 224**2, "mps": 32 * 224**2, "cuda": 128 * 224**2}


class Extractor(nn.Module):
    """Maps images of any size, with pixels in [0, 1], to features."""

    mean: Tensor
    std: Tensor

    def __init__(self, layers: nn.Module, size: int, config: Mapping[str, Any]) -> None:
        super().__init__()
        self.layers, self.size = layers, size
        for key in ("mean", "std"):
            self.register_buffer(key, torch.tensor(config[key], dtype=torch.float32).view(-1, 1, 1))

    def forward(self, x: Tensor) -> Tensor:
        at_once = max(1, PIXELS_AT_ONCE[x.device.type] // self.size**2)
        parts = [x] if self.training else x.split(at_once)
        return torch.cat([self.layers(self._as_in_pretraining(part)) for part in parts])

    def _as_in_pretraining(self, x: Tensor) -> Tensor:
        side = min(height_and_width := x.shape[-2:])
        top, left = ((length - side) // 2 for length in height_and_width)
        x = x[..., top : top + side, left : left + side]
        if side != self.size:
            x = functional.interpolate(x, self.size, mode="bicubic", antialias=side > self.size)
        # A gray image gets three channels here, by broadcasting.
        return ((x - self.mean) / self.std).contiguous(memory_format=torch.channels_last)


@dataclass(frozen=True, kw_only=True)
class Backbone:
    """Describes a network, so that any process can load the very same one."""

    name: str
    file: Annotated[str | None, Unnamed]
    size: int
    """The side of its input, in pixels."""
    width: int
    """The number of its features."""
    checksum: str
    """A hash of its weights and of its normalization."""

    def untrained(self) -> Extractor:
        return _create(self.name, self.size, pretrained=False)

    def pretrained(self) -> Extractor:
        """Returns a copy of the network that is free to train."""
        extractor, checksum = _load(self.name, self.file, self.size, _version(self.file))
        if checksum != self.checksum:
            raise RegexpError(f"{self.name} has changed since the command began. Repeat it.")
        return copy.deepcopy(extractor).train()

    def frozen(self, device: str) -> nn.Module:
        return _frozen(self, device)

    def weights(self) -> dict[str, np.ndarray]:
        return {name: tensor.numpy() for name, tensor in self.pretrained().state_dict().items()}

    def with_weights(self, weights: Mapping[str, np.ndarray], device: torch.device) -> nn.Module:
        """Returns the frozen network from stored weights, with no download."""
        with forked():
            extractor = self.untrained()
        extractor.load_state_dict({name: torch.from_numpy(w) for name, w in weights.items()})
        return _frozen_on(device, extractor, self.width)


def described(name: str, file: str | None, size: int | None) -> Settings:
    """Loads a network, and returns the settings of its `Backbone`."""
    extractor, checksum = _load(name, file, size, _version(file))
    try:
        with torch.no_grad():
            width = extractor(torch.zeros(1, 3, extractor.size, extractor.size)).shape[1]
    except (RuntimeError, AssertionError) as error:
        raise UsageError(
            f"{name} cannot take images of {extractor.size} pixels ({error}). Leave out model.size."
        ) from None
    settings = {"name": name, "file": file, "size": extractor.size, "width": width}
    return {TARGET: target_of(Backbone), **settings, "checksum": checksum}


def check_images(input_shape: tuple[int, ...]) -> None:
    if (channels := image_channels(input_shape)) not in (1, 3):
        raise UsageError(
            f"A pretrained backbone takes gray or color images, and these have {channels} "
            "channels. Choose model=convnet."
        )


def is_at_hand(name: str, file: str | None) -> bool:
    """Says whether a network can be loaded with no download."""
    if file or name == STAND_IN or name.startswith("local-dir:"):
        return True
    try:
        import huggingface_hub
        import timm
    except ImportError:
        return False
    config = None if ":" in name else timm.get_pretrained_cfg(_known(name))
    repository = config.hf_hub_id if config else name.partition(":")[2]
    return bool(repository and huggingface_hub.try_to_load_from_cache(repository, WEIGHTS))


@lru_cache(maxsize=1)
def _frozen(backbone: Backbone, device: str) -> nn.Module:
    return _frozen_on(torch.device(device), backbone.pretrained(), backbone.width)


def _frozen_on(device: torch.device, extractor: Extractor, width: int) -> nn.Module:
    """Scales each image's features to a mean square of 1, so that one recipe suits any backbone."""
    layers = nn.Sequential(extractor, nn.RMSNorm(width, elementwise_affine=False))
    layers.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return layers.eval().requires_grad_(False)


def _version(file: str | None) -> int:
    if file and not Path(file).expanduser().is_file():
        raise UsageError(f"model.file: there is no file {file}.")
    return Path(file).expanduser().stat().st_mtime_ns if file else 0


@lru_cache(maxsize=4)
def _load(name: str, file: str | None, size: int | None, _version: int) -> tuple[Extractor, str]:
    with forked(), torch.device("cpu"):
        seed_all(0)
        extractor = _create(name, size, True, Path(file).expanduser() if file else None).eval()
    digest = hashlib.sha256()
    for key, tensor in extractor.state_dict().items():
        digest.update(key.encode() + tensor.numpy().tobytes())
    return extractor, digest.hexdigest()[:16]


def _create(name: str, size: int | None, pretrained: bool, file: Path | None = None) -> Extractor:
    if name == STAND_IN:
        first = nn.Conv2d(3, 8, 3, stride=2), nn.BatchNorm2d(8), nn.ReLU()
        layers = nn.Sequential(*first, nn.AdaptiveAvgPool2d(2), nn.Flatten())
        return Extractor(layers, size or 16, {"mean": [0.5] * 3, "std": [0.25] * 3})
    timm, name = _timm(), _known(name)
    overlay = {"file": str(file), "source": "", "custom_load": False} if file else None
    create = partial(
        timm.create_model, name, pretrained, pretrained_cfg_overlay=overlay, num_classes=0
    )
    with _explaining_the_file(name, file) if file else _explaining_downloads(name):
        config = (model := create()).pretrained_cfg
        if size and size != config["input_size"][-1] and config.get("fixed_input_size"):
            model = create(img_size=size)
        if file:
            _check_names(model, timm.models.load_state_dict(str(file)))
    return Extractor(model, size or config["input_size"][-1], config)


def _timm() -> Any:
    try:
        import timm
    except (ImportError, RuntimeError) as error:  # torchvision raises beside another torch.
        raise UsageError(
            f"model=pretrained needs timm, which cannot be imported ({error}). Install the extra: "
            "in regexp's folder, run `pip install '.[pretrained]'`."
        ) from None
    return timm


def _known(name: str) -> str:
    """Returns a name as timm takes it, which may be written as on the hub."""
    name = name.removeprefix("timm/")
    if ":" in name or "/" in name:
        return name if ":" in name else f"hf-hub:{name}"
    names = _timm().list_pretrained()
    if name not in names and not any(each.startswith(f"{name}.") for each in names):
        hint = suggestion(name, names)
        hint = hint if hint.endswith("?") else "`timm.list_pretrained()` lists them."
        raise UsageError(f"timm has no pretrained model named {name}. {hint}")
    return name


@contextmanager
def _explaining_downloads(name: str) -> Iterator[None]:
    """Gives one message for a failed download, in place of one for each retry."""
    logger = logging.getLogger("huggingface_hub")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    except Exception as error:  # The hub's client has changed its errors between versions.
        raise RegexpError(
            f"Cannot get {name} from the Hugging Face hub ({_cause(error)}). Check the name "
            "and the network, or copy its model.safetensors here and give that as model.file."
        ) from None
    finally:
        logger.setLevel(level)


def _check_names(model: Any, weights: Mapping[str, Tensor]) -> None:
    """timm would pass over weights that a file lacks, and those that it has too many."""
    heads = model.pretrained_cfg.get("classifier") or ()
    own = {name for name in weights if not name.startswith(heads)}
    different = own ^ {name for name in model.state_dict() if not name.startswith(heads)}
    for name in sorted(each for each in different if not each.endswith("num_batches_tracked")):
        raise ValueError(f"{'the network' if name in own else 'it'} lacks {name}")


@contextmanager
def _explaining_the_file(name: str, path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each format has its own errors.
        raise UsageError(
            f"{path} does not hold the weights of {name} ({_cause(error)}). Say which network it "
            "is for with model.name."
        ) from None


def _cause(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".:")
