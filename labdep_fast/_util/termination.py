"""Lets `finally` blocks run when a scheduler or a closing terminal ends the process."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def unwinding_on_termination() -> Iterator[None]:
    """Within the block, SIGTERM and SIGHUP unwind as Ctrl-C does. Then the process dies of the signal all the same.

    A signal that the program handles or ignores is left to it.
    """
    is_main = threading.current_thread() is threading.main_thread()
    taken = [number for number in _SIGNALS if is_main and signal.getsignal(number) == signal.SIG_DFL]
    process = os.getpid()
    received: list[int] = []

    def restore_and_resend() -> None:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])

    def unwind(number: int, _: object) -> None:
        received.append(number)
        if os.getpid() != process:  # a forked child inherits the handler, and has nothing of ours to clean up
            restore_and_resend()
        if len(received) == 1:  # a second signal must not cut the clean-up short
            raise KeyboardInterrupt

    try:
        for number in taken:
            signal.signal(number, unwind)
        yield
    finally:
        restore_and_resend()
