"""Starts the compiled curator, hands it the rows, and exchanges lines with it."""

import os
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread

import numpy as np
import psutil

from epsilean.core.arrays import IntArray
from epsilean.core.guarantee import Guarantee
from epsilean.vault.randomness import ByteSource

_REMEDY = "Check the installation with `epsilean lean build`, or use the Python curator."
# A curator that is found suspended this many times in a row is ended. Ctrl-Z suspends the watcher
# too, so that does not count.
_LOOKS_WHILE_SUSPENDED = 20
_LOOK_SECONDS = 0.5


@dataclass(frozen=True)
class Holding:
    """The rows for a process: lattice points or category codes, in blocks, client by client."""

    codes: bool
    columns: int
    sizes: Sequence[int]
    blocks: Iterable[IntArray]

    @property
    def words(self) -> int:
        """The 16-bit words in a row, as `Proofs/Run/Packed.lean` reads them."""
        return self.columns * (2 if self.codes else 1)

    def packed(self) -> Iterator[bytes]:
        yield (" ".join(map(str, self.sizes)) + "\n").encode()
        for block in self.blocks:
            # The process cuts rows by their length alone.
            if block.shape[1:] != (self.columns,):
                raise ValueError("A block of rows has the wrong width.")
            if self.codes:
                yield block.astype("<u4").tobytes()
            else:
                yield (block.astype(np.int32) + 2**15).astype("<u2").tobytes()


class Process:
    """A running curator. Nothing that it writes is ever quoted, since a faulty one may leak."""

    def __init__(self, child: "subprocess.Popen[bytes]") -> None:
        self._child = child
        self._suspended = False

    def watch(self, finished: Event) -> None:
        """End the process if it stays suspended, since its pipes would then block for ever."""
        looks = 0
        with suppress(psutil.Error):
            child = psutil.Process(self._child.pid)
            while looks < _LOOKS_WHILE_SUSPENDED:
                if finished.wait(_LOOK_SECONDS):
                    return
                looks = looks + 1 if child.status() == psutil.STATUS_STOPPED else 0
            self._suspended = True
            self._child.kill()

    def exchange(self, message: Iterable[bytes], status: bytes, count: int) -> list[int]:
        """Send a message, and return the `count` integers that follow `status` in the reply."""
        assert self._child.stdin is not None
        assert self._child.stdout is not None
        with suppress(BrokenPipeError):
            self._child.stdin.writelines(message)
            self._child.stdin.flush()
        reply = self._child.stdout.readline()
        if not reply.endswith(b"\n"):
            raise self._stopped()
        if reply == b"refused\n":
            raise self.fault("refused a query that the Python side had paid for")
        words = reply.split()
        # No budget gives an answer that a float cannot hold.
        are_short = max(map(len, words), default=0) <= sys.float_info.max_10_exp
        if words[:1] == [status] and len(words) == count + 1 and are_short:
            with suppress(ValueError):
                return list(map(int, words[1:]))
        raise self.fault("gave a reply that makes no sense")

    def fault(self, what: str) -> ChildProcessError:
        """End the process, so that it answers nothing more, and return the error to raise."""
        self._child.kill()
        return ChildProcessError(f"The Lean curator {what}. {_REMEDY}")

    def _stopped(self) -> ChildProcessError:
        if self._suspended:
            return ChildProcessError(
                "The Lean curator was suspended from outside, and not resumed. Run this again."
            )
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(1)
        status = self._child.returncode
        if status is not None and status < 0:
            return ChildProcessError(
                f"The Lean curator was stopped by signal {-status}, perhaps for want of memory. "
                "Free some, or use the Python curator."
            )
        return self.fault(f"stopped answering (exit status {status})")


@contextmanager
def start(
    executable: Path, holding: Holding, guarantee: Guarantee, selection_only: bool, seed: int | None
) -> Iterator[Process]:
    """Yield a process that holds all the rows and the whole budget."""
    command = [str(executable), *_arguments(holding, guarantee, selection_only)]
    with ExitStack() as stack:
        # Without a seed, no random byte passes through Python.
        seeded = [] if seed is None else [stack.enter_context(_pipe_of(ByteSource.seeded(seed)))]
        command += [f"/dev/fd/{descriptor}" for descriptor in seeded]
        try:
            child = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, pass_fds=seeded
            )
        except OSError as error:
            raise ChildProcessError(
                f"The Lean curator cannot start: {error.strerror}. {_REMEDY}"
            ) from None
        # Closing the pipe to a dead process fails if there is something left to flush.
        stack.enter_context(suppress(BrokenPipeError))
        stack.enter_context(child)
        stack.callback(child.kill)
        process, finished = Process(child), Event()
        stack.callback(finished.set)
        Thread(target=process.watch, args=[finished], daemon=True).start()
        size = [sum(holding.sizes)] if guarantee.relation.has_public_size else []
        if process.exchange(holding.packed(), b"ready", len(size)) != size:
            raise process.fault("counted the rows wrongly")
        yield process


def _arguments(holding: Holding, guarantee: Guarantee, selection_only: bool) -> list[str]:
    """The terms that the process enforces, as `Proofs/Run/Main.lean` reads them."""
    relation, budget = guarantee.relation, guarantee.budget
    return [
        *("codes" if holding.codes else "points", str(holding.words)),
        *(relation.neighbors, relation.unit, str(relation.group)),
        *(f"{amount.numerator}/{amount.denominator}" for amount in (budget.epsilon, budget.rho)),
        "selections" if selection_only else "all",
    ]


@contextmanager
def _pipe_of(source: ByteSource) -> Iterator[int]:
    """Yield a descriptor from which the source's stream can be read."""
    reading, writing = os.pipe()

    def pour() -> None:
        with suppress(BrokenPipeError), os.fdopen(writing, "wb") as pipe:
            while True:
                pipe.write(source.read(1 << 16))

    Thread(target=pour, daemon=True).start()
    try:
        yield reading
    finally:
        os.close(reading)
