"""Modules as users write them. Each takes four features, and uses something that torch offers."""

import copy
import random
import warnings
from collections import OrderedDict

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils import parametrizations, prune
from torch.utils.checkpoint import checkpoint


class Plain(nn.Module):
    def __init__(self, input_shape, outputs):
        super().__init__()
        self.first, self.a, self.b = nn.Linear(4, 6), nn.Linear(6, 6), nn.Linear(6, 6)
        self.last = nn.Linear(6, outputs)
        self.prepare()

    def prepare(self):
        pass

    def body(self, h):
        return self.b(functional.relu(self.a(h))).relu()

    def forward(self, x):
        return self.last(self.body(self.first(x)))


class GradientHook(Plain):
    def prepare(self):
        self.first.weight.register_hook(lambda g: g * torch.tensor([0.0, 1, 1, 1]))


class AccumulatedGradientHook(Plain):
    def prepare(self):
        def clip(weight):
            weight.grad.clamp_(-0.01, 0.01)

        self.a.weight.register_post_accumulate_grad_hook(clip)


class BackwardHook(Plain):
    def prepare(self):
        self.a.register_full_backward_hook(lambda _, by_input, __: (-by_input[0],))


class Checkpointed(Plain):
    def body(self, h):
        h = checkpoint(lambda h: functional.relu(self.a(h)), h, use_reentrant=False)
        return checkpoint(lambda h: self.b(h).relu(), h, use_reentrant=False)


class CheckpointedReentrant(Plain):
    def body(self, h):
        return (
            checkpoint(super().body, h, use_reentrant=True) if h.requires_grad else super().body(h)
        )


class ClampedInPlace(Plain):
    def body(self, h):
        self.a.weight.data.clamp_(min=0)
        return super().body(h)


class Renormed(Plain):
    def body(self, h):
        self.a.weight.data = torch.renorm(self.a.weight.data, 2, 0, 0.3)
        return super().body(h)


class ReassignedBuffer(Plain):
    def prepare(self):
        self.register_buffer("mean", torch.zeros(6))

    def body(self, h):
        if self.training:
            self.mean = 0.9 * self.mean + 0.1 * h.mean(0).detach()
        return super().body(h - self.mean)


class GrowingBuffer(Plain):
    def prepare(self):
        self.register_buffer("history", torch.zeros(1))
        self.register_buffer("scale", torch.ones(6), persistent=False)

    def body(self, h):
        self.history = torch.cat([self.history, h.detach().mean()[None]])
        self.scale *= 0.99 if self.training else 1
        return super().body(h * self.scale + self.history.mean() * self.training)

    def load_state_dict(self, state):
        self.history = state["history"]
        return super().load_state_dict(state)


class Counter(Plain):
    def prepare(self):
        self.calls, self.offset = 0, None

    def body(self, h):
        self.calls += self.training
        if self.offset is None and self.training:
            self.offset = h.detach().mean(0)
        return super().body(h / (1 + self.calls) - (0 if self.offset is None else self.offset))


class Tied(Plain):
    def prepare(self):
        self.b.weight = self.a.weight


class Parametrized(Plain):
    def prepare(self):
        parametrizations.spectral_norm(self.a)
        parametrizations.weight_norm(self.b)
        prune.l1_unstructured(self.first, "weight", 0.5)


class Normalized(Plain):
    def prepare(self):
        self.a = nn.Sequential(self.a, nn.BatchNorm1d(6), nn.Dropout(0.3))


class FrozenInEval(Normalized):
    def prepare(self):
        super().prepare()
        self.a.requires_grad_(False).eval()


class UnderNoGrad(Plain):
    def body(self, h):
        with torch.no_grad():
            frozen = self.a(h)
        return self.b(frozen + h)


class Skipping(Plain):
    def body(self, h):
        return super().body(h) if not self.training or torch.rand(()) < 0.5 else h


class WritesToItsInput(Plain):
    def forward(self, x):
        x *= 2
        return super().forward(x)


class Lazy(Plain):
    def prepare(self):
        self.first, self.a = nn.LazyLinear(6), nn.Sequential(nn.LazyLinear(6), nn.LazyBatchNorm1d())


class Recurrent(Plain):
    def prepare(self):
        self.a, self.b = nn.LSTM(2, 6, batch_first=True), nn.MultiheadAttention(6, 2)

    def body(self, h):
        h = self.a(h.view(-1, 3, 2))[0].transpose(0, 1)
        return self.b(h, h, h)[0].mean(0)


class ScalarAndEmbedding(Plain):
    def prepare(self):
        self.gain, self.table = nn.Parameter(torch.tensor(2.0)), nn.Embedding(6, 6, 0, max_norm=1)

    def body(self, h):
        return self.gain * super().body(h) + self.table(h.argmax(1))


class ReturnsTuple(Plain):
    def forward(self, x):
        return x, super().forward(x), None


class ReturnsDict(Plain):
    def forward(self, x):
        logits = super().forward(x)
        return OrderedDict(aux=-logits, logits=logits)


class MeanTeacher(Plain):
    def prepare(self):
        self.teacher = copy.deepcopy(self.a).requires_grad_(False)

    def body(self, h):
        if self.training:
            self.teacher.weight.data = self.teacher.weight.data.lerp(self.a.weight.data, 0.5)
        return super().body(h) + self.teacher(h)


class Scripted(Plain):
    def prepare(self):
        with warnings.catch_warnings(action="ignore"):  # TorchScript is deprecated, but in use.
            self.a = torch.jit.script(nn.Sequential(self.a, nn.BatchNorm1d(6)))


class DrawsFromNumpyAndPython(Plain):
    def prepare(self):
        self.projection = torch.tensor(np.random.randn(6, 6) * random.random())

    def body(self, h):
        gain = np.random.rand() + random.random() if self.training else 1
        return super().body(gain * h @ self.projection.to(h))


class BuildsALayerLate(Plain):
    def body(self, h):
        if not hasattr(self, "late"):
            self.late = nn.Linear(h.shape[1], 6).to(h)
        return super().body(self.late(h))


ZOO = [
    *(Plain, GradientHook, AccumulatedGradientHook, BackwardHook, Checkpointed),
    *(CheckpointedReentrant, ClampedInPlace, Renormed, ReassignedBuffer, GrowingBuffer, Counter),
    *(Tied, Parametrized, Normalized, FrozenInEval, UnderNoGrad, Skipping, WritesToItsInput, Lazy),
    *(Recurrent, ScalarAndEmbedding, ReturnsTuple, ReturnsDict, MeanTeacher, Scripted),
    *(DrawsFromNumpyAndPython, BuildsALayerLate),
]


class Layers(Plain):
    def prepare(self):
        self.relu = nn.ReLU(inplace=True)

    def body(self, h):
        return self.relu(self.b(self.relu(self.a(h))))


class InPlaceStatements(Layers):
    def body(self, h):
        h = self.a(h)
        self.relu(h)
        h = self.b(h)
        h.relu_()
        return h


class Scattered(Plain):
    """Writes its activations into a tensor, as a mixture of experts does."""

    def body(self, h):
        gathered = torch.zeros_like(h)
        gathered[:] = self.a(h).relu()
        return self.b(gathered).relu()


class SparseBuffer(Plain):
    def prepare(self):
        self.register_buffer("graph", torch.eye(6).to_sparse())

    def body(self, h):
        return super().body(torch.sparse.mm(self.graph, h.T).T)


class Logging(Plain):
    def prepare(self):
        self.sizes, self.totals = [], {"calls": 0}

    def body(self, h):
        self.sizes.append(len(h))
        self.totals["calls"] += 1
        return super().body(h)


class Unseeded(Plain):
    def prepare(self):
        self.projection = torch.tensor(np.random.default_rng().normal(size=(6, 6)))

    def body(self, h):
        return super().body(h @ self.projection.to(h))


class SelectsRows(Plain):
    def forward(self, x):
        return self.last(self.a.weight.index_select(0, x[:, 0].long().clamp(0, 5)))


class SharesMemory(Plain):
    def prepare(self):
        self.b.weight = nn.Parameter(self.a.weight.t())


class Gated(Plain):
    """Only the tanh is a hidden activation. The rest are a gate, a parameter's and the output."""

    def prepare(self):
        self.gate, self.scale = nn.Sigmoid(), nn.Parameter(torch.ones(6))

    def body(self, h):
        h = self.a(h.tanh()) * functional.softplus(self.scale)
        return h * self.gate(self.b(h))

    def forward(self, x):
        return functional.relu(super().forward(x))


class Softmax(Plain):
    def forward(self, x):
        return super().forward(x).softmax(-1)


class SoftmaxInEval(Plain):
    def forward(self, x):
        return super().forward(x) if self.training else super().forward(x).log_softmax(-1).exp()


class Sigmoid(Plain):
    def forward(self, x):
        return super().forward(x).sigmoid().squeeze(-1)


class GuardedSigmoid(Plain):
    def forward(self, x):
        return super().forward(x).sigmoid().clamp(1e-9, 1)


class LinearWithMaxNorm(nn.Linear):
    pass


class RMSNorm(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(2, 3))


class Exempt(Plain):
    def prepare(self):
        self.norm, self.own_norm = nn.LayerNorm([2, 3]), RMSNorm()
        self.gain, self.position = nn.Parameter(torch.ones(1, 6, 1)), nn.Parameter(torch.ones(2, 3))
        self.a, self.offset_table = LinearWithMaxNorm(6, 6), nn.Parameter(torch.ones(2, 3))
        self.marked = nn.Parameter(torch.ones(2, 3))
        self.marked._no_weight_decay = True

    def no_weight_decay(self):
        return {"position", "b"}

    def no_weight_decay_keywords(self):
        return {"table"}
