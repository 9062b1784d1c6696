"""Turn Ctrl-C and SIGTERM into a request that the loop answers at the end of a step."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class _Request(threading.Event):
    def __call__(self, _number: int, _frame: object) -> None:
        self.set()


@contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """Inside another such block, this one shares its request."""
    outer = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread():  # no other gets signals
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
