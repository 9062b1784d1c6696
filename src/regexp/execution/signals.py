"""Turn Ctrl-C and SIGTERM into a request that the loop answers at the end of a step."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from regexp.errors import StoppedError

STOPPED = "Stopped, and saved. Repeat the command to go on."


class _Request(threading.Event):
    def __call__(self, number: int, _frame: object) -> None:
        if not self.is_set():
            self._made_at = time.monotonic()
            self.set()
        elif number == signal.SIGINT and time.monotonic() - self._made_at > 1:
            raise KeyboardInterrupt  # The user asks again, because the step does not end.


@contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """Yields an event that Ctrl-C and SIGTERM set. Nested blocks share one.

    If the block leaves a request unanswered, `StoppedError` is raised at its end.
    """
    outer = signal.getsignal(signal.SIGINT)
    # Only the main thread gets signals.
    if threading.current_thread() is not threading.main_thread():
        yield threading.Event()
    elif isinstance(outer, _Request):
        yield outer
    else:
        request = _Request()
        previous = {each: signal.signal(each, request) for each in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield request
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)
        if request.is_set():
            raise StoppedError(STOPPED)
