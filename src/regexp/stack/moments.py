"""A mean and a variance that travel through a network in place of one noisy tensor.

This is AP2 (Shekhovtsov and Flach, 2019). Each rule takes its inputs to be independent. torch hands
any function that meets a `Moments` to the rules below, so models need no code of their own for it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from regexp.errors import UsageError
from regexp.stack.dense import dense

MIN_VARIANCE = 1e-12  # This keeps m / sqrt(v) and the gradient of sqrt(v) finite.
MAX_PAIRS_AT_ONCE = 2**21


@dataclass(frozen=True)
class Moments:
    m: Tensor
    v: Tensor
    noise: Callable[[Tensor], Tensor] | None = None
    """If set, the next linear layer returns a draw from N(m, v), made with this normal noise."""

    @classmethod
    def __torch_function__(cls, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func not in RULES:
            raise _no_rule(func.__name__)
        return RULES[func](func, *args, **(kwargs or {}))

    def __getattr__(self, name: str) -> Any:
        if name in ("shape", "ndim", "dim", "size", "dtype", "device", "numel", "new_empty"):
            return getattr(self.m, name)
        if name in ("flatten", "reshape", "view", "squeeze", "unsqueeze", "contiguous"):
            return lambda *args, **kwargs: _on_both(getattr(Tensor, name), self, *args, **kwargs)
        if name == "clone":  # Nothing writes to moments, so only their layout matters.
            return lambda **kwargs: _on_both(Tensor.contiguous, self, **kwargs)
        raise AttributeError(name) if name.startswith("_") else _no_rule(name)

    def __getitem__(self, index: Any) -> "Moments":
        return replace(self, m=self.m[index], v=self.v[index])

    def __add__(self, other: "Moments | Tensor") -> "Moments":
        if isinstance(other, Moments):
            return replace(self, m=self.m + other.m, v=self.v + other.v)
        return replace(self, m=self.m + other)

    def __mul__(self, factor: Tensor) -> "Moments":
        return replace(self, m=self.m * factor, v=self.v * factor**2)

    def sample(self, noise: Callable[[Tensor], Tensor]) -> Tensor:
        return self.m + (self.v + MIN_VARIANCE).sqrt() * noise(self.m)

    def logits(self) -> Tensor:
        """Returns the logits of the expected softmax.

        They compare every pair of classes. With many classes the examples go in chunks, whose
        pairs the backward pass computes again, so that memory does not grow with their square.
        """
        classes = self.m.shape[-1]
        rows = max(1, MAX_PAIRS_AT_ONCE // classes**2)
        if self.m.numel() <= rows * classes:
            return _expected_logits(self.m, self.v)
        chunks = zip(*(each.flatten(0, -2).split(rows) for each in (self.m, self.v)), strict=True)
        parts = [
            checkpoint(_expected_logits, m, v, use_reentrant=False, preserve_rng_state=False)
            for m, v in chunks
        ]
        return torch.cat(parts).view(self.m.shape)


def _expected_logits(m: Tensor, v: Tensor) -> Tensor:
    """Returns log q, where q(y) ∝ 1 / Σ_k exp((m_k - m_y) / √(1 + 3(v_k + v_y)/π²))."""
    m, v = m[..., None, :], v[..., None, :]  # With their transposes they span [..., y, k].
    return -((m - m.mT) / (1 + 3 * (v + v.mT) / math.pi**2).sqrt()).logsumexp(-1)


def multiplied_by_noise(x: Any, variance: Tensor) -> Moments:
    """Multiplies `x` by noise of mean 1: m' = m, v' = v (1 + variance) + m² variance."""
    if not isinstance(x, Moments):
        v = x * (x * variance)
        return Moments(x.expand_as(v), v)
    return Moments(x.m, _NoisyVariance.apply(x.m, x.v, variance))  # type: ignore[no-untyped-call]


class _NoisyVariance(torch.autograd.Function):
    """Has its own gradient, since autograd would pass over the activations twice as often."""

    @staticmethod
    def forward(ctx: Any, m: Tensor, v: Tensor, variance: Tensor) -> Tensor:
        ctx.save_for_backward(m, variance)
        return torch.addcmul(v, m, m).mul_(variance).add_(v)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> Any:
        m, variance = ctx.saved_tensors
        return (gradients[0] * m).mul_(2 * variance), gradients[0] * (1 + variance), None


class _RectifiedNormal(torch.autograd.Function):
    """Applies ReLU. With s = √v and a = m/s, m' = mΦ(a) + sφ(a) and v' = vΦ(a) + m'(m - m')."""

    @staticmethod
    def forward(ctx: Any, m: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
        s = (v + MIN_VARIANCE).sqrt_()
        a = (m / s).clamp_(-8, 8)  # Beyond this, φ is negligible and slow to compute.
        cdf = (a * math.sqrt(0.5)).erf_().lerp_(a.new_ones(()), 0.5)
        pdf = torch.addcmul(a.new_full((), -0.5 * math.log(2 * math.pi)), a, a, value=-0.5).exp_()
        mean = (m * cdf).addcmul_(s, pdf)
        variance = (m - mean).mul_(mean).addcmul_(v, cdf).clamp_min_(0)
        ctx.save_for_backward(mean, cdf, pdf.div_(s))
        return mean, variance

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> Any:
        by_mean, by_variance = gradients
        mean, cdf, density = ctx.saved_tensors
        # v' = E[y²] - m'², with ∂E[y²]/∂m = 2m' and ∂E[y²]/∂v = Φ; ∂m'/∂m = Φ and ∂m'/∂v = φ/2s.
        through_square = by_variance * mean
        through_mean = by_mean.add(through_square, alpha=-2)
        by_m = (through_mean * cdf).add_(through_square, alpha=2)
        return by_m, (by_variance * cdf).addcmul_(through_mean, density, value=0.5)


def _no_rule(name: str) -> UsageError:
    return UsageError(
        f"Analytic and fast dropout have no rule for '{name}', which this model uses. "
        "Choose regularizer=dropout, or a model of linear, ReLU, batch norm and averaging layers."
    )


def _on_both(func: Any, x: Moments, *args: Any, **kwargs: Any) -> Moments:
    return replace(x, m=func(x.m, *args, **kwargs), v=func(x.v, *args, **kwargs))


def _linear(
    func: Any, x: Moments, weight: Tensor, bias: Any = None, *args: Any, **kwargs: Any
) -> Any:
    """Applies a linear layer or a convolution: m' = Wm + b and v' = (W∘W)v."""
    mean = func(x.m, weight, bias, *args, **kwargs)
    y = Moments(mean, func(x.v, weight * weight, None, *args, **kwargs))
    return y.sample(x.noise) if x.noise else y


def _relu(_: Any, x: Moments, inplace: bool = False) -> Moments:
    mean, variance = _RectifiedNormal.apply(x.m, x.v)  # type: ignore[no-untyped-call]
    return replace(x, m=mean, v=variance)


def _average(func: Any, x: Moments, kernel_size: Any, *args: Any, **kwargs: Any) -> Moments:
    """Averages over windows. The average of n values has variance Σv / n²."""
    y = _on_both(func, x, kernel_size, *args, **kwargs)
    sides = [kernel_size] if isinstance(kernel_size, int) else kernel_size
    return replace(y, v=y.v / (sides[0] * sides[-1]))


def _adaptive_average(func: Any, x: Moments, *args: Any, **kwargs: Any) -> Moments:
    """Averages over windows that tile the image."""
    y = _on_both(func, x, *args, **kwargs)
    return replace(y, v=y.v * (y.v.numel() / x.v.numel()))


def _concatenate(func: Any, parts: list[Any], *args: Any, **kwargs: Any) -> Moments:
    parts = [x if isinstance(x, Moments) else Moments(x, torch.zeros_like(x)) for x in parts]
    means, variances = [x.m for x in parts], [x.v for x in parts]
    return Moments(func(means, *args, **kwargs), func(variances, *args, **kwargs))


def _batch_norm(
    _: Any,
    x: Moments,
    running_mean: Tensor,
    running_var: Tensor,
    weight: Tensor,
    bias: Tensor,
    training: bool,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Moments:
    """Applies batch norm as an affine map. A noisy batch would have variance var(m) + mean(v)."""
    mean, variance = running_mean, running_var
    if training:
        axes = [0, *range(2, x.ndim)]
        mean = x.m.mean(axes, dtype=running_mean.dtype)
        variance = torch.addcmul(x.v, x.m, x.m).mean(axes, dtype=mean.dtype) - mean**2
        variance, count = variance.clamp_min(0), x.numel() // len(mean)
        running_mean.lerp_(mean.detach(), momentum)
        running_var.lerp_(variance.detach() * count / (count - 1), momentum)
    scale = weight * (variance + eps).rsqrt()
    shape = (-1, *[1] * (x.ndim - 2))
    shift, scale = (bias - mean * scale).view(shape), scale.view(shape)
    return replace(x, m=torch.addcmul(shift, x.m, scale), v=x.v * scale**2)


RULES: dict[Any, Callable[..., Any]] = {
    dense: _linear,
    functional.linear: _linear,
    functional.conv2d: _linear,
    functional.relu: _relu,
    torch.relu: _relu,
    functional.batch_norm: _batch_norm,
    functional.avg_pool2d: _average,
    functional.adaptive_avg_pool2d: _adaptive_average,
    torch.cat: _concatenate,
    torch.flatten: _on_both,
    torch.transpose: _on_both,
    Tensor.add: lambda _, tensor, x: x + tensor,
    torch.empty_like: lambda func, x, **kwargs: func(x.m, **kwargs),
}
