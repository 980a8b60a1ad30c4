"""An engine for rows that are spread over a Dask cluster.

Workers only add integers. They see the rows and send exact sums, so they and the scheduler are
as trusted as this process, which alone draws noise.
"""

import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from itertools import chain
from operator import itemgetter
from typing import Any

import dask
from dask import delayed

from epsilean.core.arrays import IntArray
from epsilean.core.queries import Neighbors
from epsilean.core.statistics import RowStatistic, Statistic
from epsilean.errors import InputError
from epsilean.vault.encoding import all_rows, encode_rows, no_rows
from epsilean.vault.engines.blocks import require_row_statistics
from epsilean.vault.reading.partitions import is_partitioned, partitions_of
from epsilean.vault.reading.repairs import Repairs, merge_repairs
from epsilean.vault.reading.table import Table, open_table
from epsilean.vault.rehearsal import Needs, rehearse
from epsilean.vault.sources import Layout, PointLayout
from epsilean.vault.totals.rows import block_totals

CONNECT_SECONDS = 15
# How long a cluster may be without any worker, which is time enough for one to restart.
NO_WORKER_SECONDS = 30
_POLL_SECONDS = 1
_FAN_IN = 8


class Cluster:
    """A Dask client or, without one, whichever scheduler Dask is set to use."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def persist(self, tasks: Sequence[Any]) -> list[Any]:
        """Keep results on the workers. One that dies with its worker is computed again."""
        return list(self._client.persist(tasks) if self._client else dask.persist(*tasks))

    def compute(self, tasks: Sequence[Any]) -> list[Any]:
        if not self._client:
            return list(dask.compute(*tasks))
        from distributed import KilledWorker

        try:
            futures = self._client.compute(tasks)
            self._wait(futures)
            return list(self._client.gather(futures))
        except KilledWorker:
            raise InputError(
                "One task ended every Dask worker that ran it, most likely for want of memory. "
                "Give the workers more, or use smaller partitions, and run again."
            ) from None
        except (OSError, CancelledError) as error:
            raise InputError(f"The Dask cluster failed: {error}. Mend it, and run again.") from None

    def _wait(self, futures: Sequence[Any]) -> None:
        """Wait for results, but not for ever if the cluster has lost its workers."""
        from distributed import wait

        last_worker = time.monotonic()
        while True:
            try:
                with self._client.as_current():
                    wait(futures, timeout=_POLL_SECONDS)
                return
            except TimeoutError:
                if self._client.status != "running":
                    raise ConnectionError("its scheduler is gone") from None
                if any(self._client.nthreads().values()):
                    last_worker = time.monotonic()
                elif time.monotonic() - last_worker > NO_WORKER_SECONDS:
                    raise ConnectionError("it has lost every worker") from None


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
        parts = [task(*block) for block in zip(self._blocks, self._sizes, strict=True)]
        while len(parts) > 1:
            parts = [delayed(_add)(*parts[i : i + _FAN_IN]) for i in range(0, len(parts), _FAN_IN)]
        (totals,) = self._cluster.compute(parts)
        return list(totals)


def load_on_cluster(
    cluster: Cluster, data: Any, table: Table, layout: Layout
) -> tuple[DaskEngine, Repairs]:
    """Workers read partitions and Parquet row groups. Other files are read here and sent."""
    if pieces := partitions_of(data) if is_partitioned(data) else table.pieces():
        read = delayed(partial(_read_piece, layout, table.neighbors))
        results = cluster.persist([read(piece) for piece in pieces])
        repairs = merge_repairs(cluster.compute([delayed(itemgetter(1))(r) for r in results]))
        blocks = cluster.persist([delayed(itemgetter(0))(result) for result in results])
        table.require_unchanged()
        return DaskEngine(cluster, blocks), repairs
    # As the arguments of tasks, blocks stay with the scheduler and outlive any worker.
    encoded = encode_rows(table, layout)
    keep = delayed(partial(_keep, layout))
    blocks = [cluster.persist([keep(block)])[0] for block in chain([no_rows(layout)], encoded)]
    return DaskEngine(cluster, blocks), table.repairs


def _keep(layout: Layout, rows: IntArray) -> IntArray:
    """Return the rows, once this worker has run the kernels, so that none fails after a charge."""
    rehearse(Needs(clusters=isinstance(layout, PointLayout)))
    return rows


def _read_piece(layout: Layout, neighbors: Neighbors, piece: Any) -> tuple[IntArray, Repairs]:
    table = piece if isinstance(piece, Table) else open_table(piece, layout.schema, neighbors)
    rows, repairs = all_rows(table, layout)
    return _keep(layout, rows), repairs


def _block_totals(statistics: Sequence[RowStatistic], rows: IntArray, size: int) -> list[IntArray]:
    if len(rows) != size:
        raise InputError("The data changed while it was being used. Leave it alone, and rerun.")
    return block_totals(statistics, rows)


def _add(*parts: list[IntArray]) -> list[IntArray]:
    return [sum(totals[1:], start=totals[0]) for totals in zip(*parts, strict=True)]
