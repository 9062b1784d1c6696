"""Choose the device and the precision."""

import platform

import torch

from regexp.errors import UsageError
from regexp.stack.components import TARGET, Settings, class_named


def device_for(spec: Settings) -> torch.device:
    trainer, optimizer = spec["trainer"], class_named(spec["optimizer"][TARGET])
    return choose_device(
        trainer["device"], trainer["precision"] == "fp64" or optimizer.needs_float64
    )


def choose_device(name: str, needs_float64: bool) -> torch.device:
    has_mps = torch.backends.mps.is_available()
    if name == "auto":
        if torch.cuda.is_available():
            return torch.device("cuda")
        return torch.device("mps" if has_mps and not needs_float64 else "cpu")
    device = torch.device(name)
    count = {"cpu": 1, "mps": int(has_mps), "cuda": torch.cuda.device_count()}[device.type]
    if (device.index or 0) >= count:
        raise UsageError(
            f"trainer.device={name}, but torch finds no such device here. Use trainer.device=auto."
        )
    if device.type == "mps" and needs_float64:
        raise UsageError("This run needs float64, which MPS lacks. Use trainer.device=cpu.")
    return device


def has_bf16(device: torch.device) -> bool:
    """Whether the hardware computes in bf16. Elsewhere it is emulated, and slower than fp32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    features = torch.cpu.get_capabilities()
    return device.type == "cpu" and bool(features.get("avx512_bf16") or features.get("amx_bf16"))


def describe(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return str(torch.cpu.get_capabilities().get("cpu_name") or platform.machine())
