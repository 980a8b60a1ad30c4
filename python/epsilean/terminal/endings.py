"""How a command ends when it fails or is stopped: it unwinds, and says what it charged."""

import logging
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NoReturn

from epsilean.errors import BudgetExceeded, InputError, VerificationError
from epsilean.terminal.printing import complain

# Batch schedulers, `timeout` and `ulimit -t` end a job with any of these.
_ENDING_SIGNALS = ("SIGTERM", "SIGHUP", "SIGXCPU", "SIGALRM", "SIGUSR1", "SIGUSR2")


class Terminated(KeyboardInterrupt):
    """The process was told to end, or lost its terminal."""


FAILURES: dict[type[BaseException], tuple[int, str]] = {
    VerificationError: (1, "Not verified: "),
    InputError: (2, "Error: "),
    OSError: (2, "Error: "),
    BudgetExceeded: (3, "Refused: "),
    Terminated: (143, "Terminated."),
    KeyboardInterrupt: (130, "Interrupted."),
}


def tell_of_failure(error: BaseException) -> int:
    """Print an error with its notes, and return the exit status."""
    known = (failure for kind, failure in FAILURES.items() if isinstance(error, kind))
    status, label = next(known, (2, f"Error: {type(error).__name__}: "))
    # A release that is under way says for itself, in a note, whether it charged.
    idle = ["Nothing was being charged."] if isinstance(error, KeyboardInterrupt) else []
    complain(" ".join([f"{label}{error}", *getattr(error, "__notes__", idle)]))
    return status


def _terminate(*_: object) -> NoReturn:
    raise Terminated


@contextmanager
def signals_as_exceptions() -> Iterator[None]:
    """Turn an ending signal into `Terminated`, unless ignored, and print the package's log."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for name in _ENDING_SIGNALS:
                number = getattr(signal, name, None)
                if number is not None and signal.getsignal(number) == signal.SIG_DFL:
                    stack.callback(signal.signal, number, signal.signal(number, _terminate))
        log, handler = logging.getLogger("epsilean"), logging.StreamHandler(sys.stderr)
        stack.callback(log.setLevel, log.level)
        stack.callback(log.removeHandler, handler)
        log.setLevel(logging.INFO)
        log.addHandler(handler)
        yield
