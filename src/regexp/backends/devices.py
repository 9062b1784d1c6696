"""Which devices there are, and what they can do."""

import logging
import platform
from functools import cache

import torch

from regexp.errors import UsageError
from regexp.stack.components import TARGET, Settings, class_named

log = logging.getLogger(__name__)


def device_for(spec: Settings) -> torch.device:
    trainer, optimizer = spec["trainer"], class_named(spec["optimizer"][TARGET])
    return choose_device(
        trainer["device"], trainer["precision"] == "fp64" or optimizer.needs_float64
    )


def has_accelerator() -> bool:
    return torch.cuda.is_available() or torch.backends.mps.is_available()


def choose_device(name: str, needs_float64: bool) -> torch.device:
    has_mps = torch.backends.mps.is_available()
    if name == "auto":
        if torch.cuda.is_available() and (card := _working_card()):
            return card
        return torch.device("mps" if has_mps and not needs_float64 else "cpu")
    try:
        device = torch.device(name)
        count = {"cpu": 1, "mps": int(has_mps), "cuda": torch.cuda.device_count()}[device.type]
    except (RuntimeError, KeyError):
        raise UsageError(f"There is no device {name}. Choose auto, cpu, cuda or mps.") from None
    if (device.index or 0) >= count:
        raise UsageError(
            f"trainer.device={name}, but torch finds no such device here. Use trainer.device=auto."
        )
    if device.type == "cuda" and (fault := _fault_of(device)):
        raise UsageError(f"{fault} Install a build of torch for it, or use trainer.device=cpu.")
    if device.type == "mps" and needs_float64:
        raise UsageError("This run needs float64, which MPS lacks. Use trainer.device=cpu.")
    return device


@cache
def _working_card() -> torch.device | None:
    """Tries the current card first, which is the one that a launcher's job has been given."""
    others = [torch.device("cuda", index) for index in range(torch.cuda.device_count())]
    working = (card for card in (torch.device("cuda"), *others) if not _fault_of(card))
    if (card := next(working, None)) is None:
        log.warning("%s It is not used.", _fault_of(torch.device("cuda")))
    return card


@cache
def _fault_of(card: torch.device) -> str:
    """Runs one operation, since torch also lists cards for which it has no compiled code."""
    try:
        torch.ones(1, device=card).add_(1).item()
    except RuntimeError as error:
        return f"torch {torch.__version__} cannot run on this GPU ({str(error).splitlines()[0]})."
    return ""


def has_bf16(device: torch.device) -> bool:
    """Says whether the hardware computes in bf16. Emulated bf16 is slower than fp32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    features = torch.cpu.get_capabilities()
    return device.type == "cpu" and bool(features.get("avx512_bf16") or features.get("amx_bf16"))


def describe(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return str(torch.cpu.get_capabilities().get("cpu_name") or platform.machine())
