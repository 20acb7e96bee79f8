"""Put off Ctrl-C and SIGTERM until the training loop can save its state."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


class StopRequested(BaseException):
    """StopRequested is raised after Ctrl-C or SIGTERM, at a point where the run can be saved."""


class StopRequests:
    """StopRequests holds a signal back until an `allowed` block. A second Ctrl-C does not wait."""

    def __init__(self) -> None:
        self.requested = False
        self.is_allowed = False

    def handle(self, number: int, _: object) -> None:
        """Note a signal, and raise at once if a stop is allowed now or this is a second Ctrl-C."""
        if self.requested and number == signal.SIGINT:
            raise KeyboardInterrupt
        self.requested = True
        if self.is_allowed:
            raise StopRequested

    @contextmanager
    def allowed(self) -> Iterator[None]:
        """Raise StopRequested if a signal came before the block, or comes while it runs."""
        self.is_allowed = True
        try:
            if self.requested:
                raise StopRequested
            yield
        finally:
            self.is_allowed = False


@contextmanager
def stop_requests() -> Iterator[StopRequests]:
    """Send Ctrl-C and SIGTERM to the yielded `StopRequests` inside the block."""
    stop = StopRequests()
    with _signal_handler(signal.SIGINT, stop.handle), _signal_handler(signal.SIGTERM, stop.handle):
        yield stop


@contextmanager
def sigterm_as_interrupt() -> Iterator[None]:
    """Make SIGTERM raise KeyboardInterrupt inside the block, as Ctrl-C does."""
    with _signal_handler(signal.SIGTERM, signal.default_int_handler):
        yield


@contextmanager
def _signal_handler(number: int, handler: Callable[[int, Any], Any]) -> Iterator[None]:
    """Handle a signal with `handler` inside the block, where that is possible.

    Python gives signals to the main thread only. Another library's handler of SIGTERM stays:
    submitit's ignores the signal, and queues a preempted job again.
    """
    replaceable = (signal.SIG_DFL, signal.default_int_handler)
    is_taken = number == signal.SIGTERM and signal.getsignal(number) not in replaceable
    if is_taken or threading.current_thread() is not threading.main_thread():
        yield
        return
    previous_handler = signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, previous_handler)
