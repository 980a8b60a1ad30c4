"""Lends a ServerApp's grid to the command that started it, which keeps the curator and the ledger.

The two talk through two files in a folder that only their user can open.
"""

import pickle
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from epsilean.errors import InputError
from epsilean.text import staged

if TYPE_CHECKING:
    from flwr.serverapp import Grid

_POLL_SECONDS = 0.05


def _send(file: Path, value: object) -> None:
    with staged(file) as partial:
        partial.write_bytes(pickle.dumps(value))


def _take(file: Path) -> Any:
    value = pickle.loads(file.read_bytes())
    file.unlink()
    return value


class RelayedExchange:
    """The command's end. `wait_until` returns once its argument holds, or raises."""

    def __init__(
        self, folder: Path, n_sites: int, wait_until: Callable[[Callable[[], bool]], None]
    ) -> None:
        self._folder, self._n_sites, self._wait_until = folder, n_sites, wait_until

    def __call__(self, action: str, request: Mapping[str, Any], length: int) -> list[bytes]:
        _send(self._folder / "request", (self._n_sites, action, dict(request), length))
        self._wait_until((self._folder / "answers").exists)
        answers: list[bytes] | InputError = _take(self._folder / "answers")
        if isinstance(answers, InputError):
            raise answers
        return answers


def relay(grid: "Grid", folder: Path) -> None:
    """The ServerApp's end. It serves requests until one fails or the folder is gone."""
    from epsilean.flower.grid import GridExchange

    exchange = None
    while folder.exists():
        if not (folder / "request").exists():
            time.sleep(_POLL_SECONDS)
            continue
        n_sites, *request = _take(folder / "request")
        try:
            exchange = exchange or GridExchange(grid, n_sites)
            _send(folder / "answers", exchange(*request))
        except InputError as refusal:
            _send(folder / "answers", refusal)
            return
