"""What a display of progress is told."""

from collections.abc import Iterator
from contextlib import contextmanager

from regexp.planning.plan import Plan
from regexp.planning.runs import Stack
from regexp.report.output import Output


class Observer:
    """Hears how training goes. This base class ignores all of it."""

    def begin(self, plan: Plan) -> None: ...

    def progress(self, stack: Stack, fraction: float) -> None: ...

    def finished(self, stack: Stack) -> None: ...

    def drawn(self, output: Output) -> None: ...

    def end(self) -> None: ...

    @contextmanager
    def watching(self, plan: Plan) -> Iterator[None]:
        self.begin(plan)
        try:
            yield
        finally:
            self.end()


class Relay(Observer):
    """Passes everything on to another observer. A subclass adds to some of it."""

    def __init__(self, observer: Observer) -> None:
        self._observer = observer

    def begin(self, plan: Plan) -> None:
        self._observer.begin(plan)

    def progress(self, stack: Stack, fraction: float) -> None:
        self._observer.progress(stack, fraction)

    def finished(self, stack: Stack) -> None:
        self._observer.finished(stack)

    def drawn(self, output: Output) -> None:
        self._observer.drawn(output)

    def end(self) -> None:
        self._observer.end()
