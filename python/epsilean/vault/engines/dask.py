"""An engine for rows that are spread over a Dask cluster.

Workers only add integers. They see the rows and send exact sums, so they and the scheduler are
as trusted as this process, which alone draws noise.
"""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import accumulate
from typing import Any

import dask
from dask import delayed

from epsilean.core.arrays import IntArray
from epsilean.core.statistics import RowStatistic, Statistic
from epsilean.errors import InputError
from epsilean.vault.engines.memory import require_row_statistics
from epsilean.vault.totals.rows import block_totals

CONNECT_SECONDS = 15
_FAN_IN = 8


class Cluster:
    """A Dask client or, without one, whichever scheduler Dask is set to use."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def persist(self, tasks: Sequence[Any]) -> list[Any]:
        """Keep results on the workers. One that dies with its worker is computed again."""
        return list(self._client.persist(tasks) if self._client else dask.persist(*tasks))

    def compute(self, tasks: Sequence[Any]) -> list[Any]:
        if self._client:
            return list(self._client.compute(tasks, sync=True))
        return list(dask.compute(*tasks))


@contextmanager
def connect(address: str | None) -> Iterator[Cluster]:
    """Use the scheduler at an address, or else the current client if there is one."""
    if address is None:
        yield Cluster(_current_client())
        return
    from distributed import Client

    try:
        if not address.strip():
            raise ValueError("it is empty")  # Dask would start a cluster of its own
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError, TypeError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address!r}: {error}. "
            "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
        ) from None
    with client:
        if not any(client.nthreads().values()):
            raise InputError(f"The scheduler at {address} has no workers. Start `dask worker`.")
        yield Cluster(client)


def _current_client() -> Any:
    try:
        return sys.modules["distributed"].Client.current()
    except (KeyError, ValueError):
        return None


class DaskEngine:
    """Holds blocks of rows as persisted tasks, in order."""

    def __init__(self, cluster: Cluster, blocks: Sequence[Any]) -> None:
        self._cluster, self._blocks = cluster, blocks
        self._sizes: list[int] = cluster.compute([delayed(len)(block) for block in blocks])

    def size(self) -> int:
        return sum(self._sizes)

    def totals(self, statistics: Sequence[Statistic]) -> list[IntArray]:
        # In one opaque value, the statistics are sent once and go on sharing their rules.
        task = delayed(partial(_block_totals, require_row_statistics(statistics)))
        starts = accumulate(self._sizes, initial=0)
        parts = [task(*block) for block in zip(self._blocks, self._sizes, starts, strict=False)]
        while len(parts) > 1:
            parts = [delayed(_add)(*parts[i : i + _FAN_IN]) for i in range(0, len(parts), _FAN_IN)]
        (totals,) = self._cluster.compute(parts)
        return list(totals)


def _block_totals(
    statistics: Sequence[RowStatistic], rows: IntArray, size: int, start: int
) -> list[IntArray]:
    if len(rows) != size:
        raise InputError("The data changed while it was being used. Leave it alone, and rerun.")
    return block_totals(statistics, rows, start)


def _add(*parts: list[IntArray]) -> list[IntArray]:
    return [sum(totals[1:], start=totals[0]) for totals in zip(*parts, strict=True)]
