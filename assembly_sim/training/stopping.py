"""Ctrl-C and SIGTERM, put off until the training loop can save its state."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


class StopRequested(BaseException):
    """Raised where a run can be saved."""


class StopRequests:
    """The first signal waits for an `allowed` block. A second Ctrl-C interrupts at once."""

    def __init__(self) -> None:
        self.requested = self.is_allowed = False

    def handle(self, number: int, _: object) -> None:
        if self.requested and number == signal.SIGINT:
            raise KeyboardInterrupt
        self.requested = True
        if self.is_allowed:
            raise StopRequested

    @contextmanager
    def allowed(self) -> Iterator[None]:
        self.is_allowed = True
        try:
            if self.requested:
                raise StopRequested
            yield
        finally:
            self.is_allowed = False


@contextmanager
def stop_requests() -> Iterator[StopRequests]:
    stop = StopRequests()
    with _handled(signal.SIGINT, stop.handle), _handled(signal.SIGTERM, stop.handle):
        yield stop


@contextmanager
def terminable() -> Iterator[None]:
    """SIGTERM raises KeyboardInterrupt, as Ctrl-C does."""
    with _handled(signal.SIGTERM, signal.default_int_handler):
        yield


@contextmanager
def _handled(number: int, handler: Callable[[int, Any], Any]) -> Iterator[None]:
    """Python gives signals to the main thread only.

    Another's handler of SIGTERM stays: submitit's ignores it, and queues a preempted job again.
    """
    ours = (signal.SIG_DFL, signal.default_int_handler)
    taken = number == signal.SIGTERM and signal.getsignal(number) not in ours
    if taken or threading.current_thread() is not threading.main_thread():
        yield
        return
    usual = signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, usual)
