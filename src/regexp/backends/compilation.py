"""Fuse a step's forward and backward pass with `torch.compile`, once for a whole sweep.

The pass is first traced to plain operations. Every tensor that it reads, be it a weight, the data,
a strength or a draw, becomes an argument, so runs that differ only in numbers give the same code.
"""

import logging
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, fx

Pass = Callable[[], tuple[Tensor, Tensor]]

_BY_CODE: dict[str, Callable[..., Any]] = {}

log = logging.getLogger(__name__)


class Compilation:
    """The first call traces the pass as it runs it. Later calls run the compiled trace."""

    def __init__(self) -> None:
        self._trace: fx.GraphModule | None = None

    def of(self, run: Pass) -> Pass:
        """Returns the compiled form of `run`, which must be the same pass at every step."""
        return partial(self._call, run)

    def _call(self, run: Pass) -> Any:
        if self._trace is None:
            self._trace, results = traced(run)
            self._arguments = _constants_to_arguments(self._trace)
            layouts = [(t.shape, t.stride(), t.dtype, t.device) for t in self._arguments]
            self._code = f"{self._trace.code}{layouts}"
            return results
        if self._code not in _BY_CODE:
            return self._compile_and_run(self._trace)
        return _BY_CODE[self._code](*self._arguments)

    def _compile_and_run(self, trace: fx.GraphModule) -> Any:
        log.info("Compiling a new shape of step. Later runs reuse it.")
        _BY_CODE[self._code] = torch.compile(trace, fullgraph=True, dynamic=False)
        try:
            return _BY_CODE[self._code](*self._arguments)
        except torch.OutOfMemoryError:
            raise
        except RuntimeError as error:  # This happens where Triton or a C compiler is missing.
            log.warning("Going on uncompiled, which is slower: %s", str(error).strip()[:500])
            _BY_CODE[self._code] = trace
            return trace(*self._arguments)


def traced(run: Callable[[], Any]) -> tuple[fx.GraphModule, Any]:
    """Calls `run` once, and returns its operations as a graph, with its result."""
    from torch.fx.experimental.proxy_tensor import make_fx

    results = []

    def noting() -> Any:
        results.append(run())
        return results[0]

    return make_fx(noting)(), results.pop()


def _constants_to_arguments(trace: fx.GraphModule) -> list[Tensor]:
    graph, arguments, tensors = fx.Graph(), {}, list[Tensor]()
    trace.graph.eliminate_dead_code()
    for node in trace.graph.find_nodes(op="get_attr", sort=True):
        if node.target not in arguments:
            arguments[node.target] = graph.placeholder(f"tensor_{len(tensors)}")
            tensors.append(getattr(trace, str(node.target)).detach())
    copies = {node: arguments[node.target] for node in trace.graph.find_nodes(op="get_attr")}
    graph.output(graph.graph_copy(trace.graph, copies))
    trace.graph = graph
    for name in arguments:
        delattr(trace, str(name))
    return tensors
