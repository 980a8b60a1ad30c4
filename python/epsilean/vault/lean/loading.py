"""Hands rows to the Lean curator, and refuses before the charge a source that it cannot serve."""

import os
import resource
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from epsilean.errors import InputError
from epsilean.lean import project
from epsilean.vault.encoding import no_rows
from epsilean.vault.engines.chunks import ChunkEngine
from epsilean.vault.engines.clients import ClientEngine
from epsilean.vault.lean.curator import LeanCurator
from epsilean.vault.lean.process import Holding, Process, start
from epsilean.vault.loading import read
from epsilean.vault.notes import Report
from epsilean.vault.plan import Plan
from epsilean.vault.randomness import ByteSource
from epsilean.vault.reading.partitions import is_partitioned
from epsilean.vault.rehearsal import Needs
from epsilean.vault.rows import Rows
from epsilean.vault.sources import Clients, CodeLayout, Layout, OneTable, Source

# The most that the process takes while it answers. Points are copied for a second moment, and codes
# for each of their recodings.
BYTES_PER_ROW = 400
BYTES_PER_COORDINATE = 16
BYTES_PER_CODE = 40
# Lean's runtime reserves this many addresses for stacks, and uses few of them.
_RESERVED_ADDRESSES = 9 * 2**28
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


class LeanRows(Rows):
    """Rows that the Lean curator's process holds too."""

    def __init__(self, rows: Rows, process: Process) -> None:
        super().__init__(rows._engine, rows.public_size, rows._clients)
        self._process = process

    def curator(self, plan: Plan, source: ByteSource, needs: Needs) -> LeanCurator:
        budget, relation = plan.guarantee.budget, plan.guarantee.relation
        curator = LeanCurator(
            self._process, self._engine, budget, relation, selection_only=plan.selection_only
        )
        curator.rehearse()
        return curator


@contextmanager
def read_for_lean(source: Source, layout: Layout, plan: Plan, report: Report) -> Iterator[Rows]:
    """Build the curator if need be, read the rows, and start a process that holds them."""
    _require_local(source)
    executable = project.curator(
        lambda: report.note("Building the Lean curator. This takes a few minutes, once.")
    )
    if isinstance(layout, CodeLayout):
        layout = replace(layout, counted=None)
    with read(source, layout, plan, report) as rows:
        engine = rows._engine
        assert isinstance(engine, ChunkEngine | ClientEngine)
        sizes = engine.sizes() if isinstance(engine, ClientEngine) else [engine.size()]
        columns = no_rows(layout).shape[1]
        holding = Holding(isinstance(layout, CodeLayout), columns, sizes, engine.blocks())
        per_cell = BYTES_PER_CODE if holding.codes else BYTES_PER_COORDINATE
        _require_room(sum(sizes) * (BYTES_PER_ROW + columns * per_cell))
        with start(executable, holding, plan.guarantee, plan.selection_only, plan.seed) as process:
            yield LeanRows(rows, process)


def _require_local(source: Source) -> None:
    if not isinstance(source, OneTable | Clients):
        raise InputError(
            "The Lean curator is one process that holds all the rows, so it cannot serve sites "
            "that keep theirs. Use the Python curator, or the local engine without colluders."
        )
    if isinstance(source, OneTable) and (source.scheduler or is_partitioned(source.data)):
        raise InputError(
            "The Lean curator is one process that holds all the rows, so it cannot use Dask. "
            "Give it a file, an array or a frame and no scheduler, or use the Python curator."
        )


def _require_room(needed: int) -> None:
    # The other half is left to Python, which has the rows too.
    room = memory_limit() // 2
    if needed > room:
        raise InputError(
            f"The Lean curator keeps the rows in memory, and these need more than the "
            f"{room / 1e9:.2g} GB that it may take. Use the Python curator, which keeps them on "
            "disk, or fewer columns."
        )


def memory_limit() -> int:
    """Return the least of the machine's memory, the container's and the process's."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    if _CONTAINER_LIMIT.exists() and (limit := _CONTAINER_LIMIT.read_text().strip()).isdigit():
        limits.append(int(limit))
    if (allowed := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        limits.append(max(allowed - _RESERVED_ADDRESSES, 0))
    return min(limits)
