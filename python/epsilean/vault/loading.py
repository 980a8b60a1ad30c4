"""Reads rows, puts them in their layout, and hands them to an engine. Nothing is charged here."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from epsilean.core.arrays import IntArray
from epsilean.core.queries import Relation
from epsilean.errors import InputError
from epsilean.extras import require_extra
from epsilean.tables.header import Header
from epsilean.text import quoted
from epsilean.vault.curator import Engine
from epsilean.vault.encoding import all_rows, encode_rows
from epsilean.vault.engines.chunks import ChunkEngine
from epsilean.vault.engines.clients import ClientEngine
from epsilean.vault.engines.tally import Tally
from epsilean.vault.notes import Progress, Report, tell_of_clients, tell_of_table
from epsilean.vault.plan import Plan
from epsilean.vault.reading.copies import PUBLIC, require_no_copies
from epsilean.vault.reading.partitions import header_of, is_partitioned, partitions_of
from epsilean.vault.reading.repairs import Repairs, merge_repairs
from epsilean.vault.reading.table import RowsRead, Table, open_table
from epsilean.vault.rows import Rows, SharedRows
from epsilean.vault.scale import require_to_scale
from epsilean.vault.sources import (
    Clients,
    CodeLayout,
    Layout,
    LocalSites,
    OneTable,
    PointLayout,
    RemoteSites,
    Source,
    about,
    client_name,
)

# A file's rows past this size are kept on disk.
MEMORY_BYTES = 256 * 2**20


@contextmanager
def read(source: Source, layout: Layout, plan: Plan, report: Report) -> Iterator[Rows]:
    """Read every row once, and tell the data holder what was repaired."""
    relation, person = plan.guarantee.relation, plan.guarantee.person
    reader = Reader(layout, relation, report, person, plan.seed)
    with ExitStack() as stack:
        if isinstance(source, OneTable):
            yield reader.one_table(source, stack)
        elif isinstance(source, Clients):
            engine = reader.pooled(source)
            yield Rows(engine, clients=engine.n_clients)
        elif isinstance(source, LocalSites):
            from epsilean.vault.federation.local import open_locally

            assert isinstance(layout, PointLayout)
            engines = reader.separate(source.clients)
            yield SharedRows(
                source.sharing,
                partial(open_locally, engines, layout.lattice.width, source.sharing),
                sum(engine.n_clients for engine in engines),
            )
        elif isinstance(source, RemoteSites):
            await_sites = stack.enter_context(source.listen())
            yield SharedRows(
                source.sharing, lambda *_: await_sites(), None if person else source.sharing.sites
            )
        else:
            from epsilean.vault.engines.sites import SitesEngine

            if source.copies is not None:
                reader.separate(source.copies)
            elif person and plan.ledger is not None:
                raise InputError(
                    "A person at several sites is protected less than one ledger for them all "
                    "would say. Have each site keep its own ledger, with a charter."
                )
            exchange = stack.enter_context(source.connect())
            yield Rows(
                SitesEngine(exchange, layout.schema, relation, person),
                clients=None if person else source.count,
            )


@dataclass(frozen=True)
class Reader:
    """Makes engines whose clients are the relation's units. `person` is the column of IDs."""

    layout: Layout
    relation: Relation
    report: Report
    person: str | None = None
    seed: int | None = None

    def __post_init__(self) -> None:
        if (self.person is None) == (self.relation.unit == "person"):
            raise ValueError("There is a column of IDs exactly when the unit is a person.")
        if self.person and Header(self.layout.schema.names, "the schema").matches(self.person):
            raise InputError(
                f"{quoted(self.person)} holds the IDs, which are never released. Leave it out of "
                "the release's columns."
            )

    def one_table(self, source: OneTable, stack: ExitStack) -> Rows:
        if self.relation.unit == "client":
            raise InputError(
                "The ledger protects whole clients, and one table has none. Release with "
                "`federated`, or use a ledger made with --person or for rows."
            )
        ids: list[Any] = []
        with self.report.progress("Reading") as progress:
            engine, repairs = self._load_table(source, progress, stack, ids)
        tell_of_table(repairs, self.relation, self.report)
        if self.person is None:
            return Rows(engine, engine.size() if self.relation.has_public_size else None)
        assert isinstance(engine, ChunkEngine)
        persons = self._grouped(engine.blocks(), ids)
        engine.close()
        return Rows(persons, clients=persons.n_clients)

    def pooled(self, source: Clients) -> ClientEngine:
        """Return one engine for all the tables. A person may have rows in several."""
        tables, ids = self._load_clients(source)
        return self._grouped(tables, [*chain(*ids)]) if self.person else ClientEngine(tables)

    def separate(self, source: Clients) -> list[ClientEngine]:
        """Return an engine for each table. Refuse a person who has rows in several."""
        tables, ids = self._load_clients(source)
        if self.person is None:
            return [ClientEngine([rows]) for rows in tables]
        from epsilean.vault.persons.grouping import count_persons

        engines = [self._grouped([rows], own) for rows, own in zip(tables, ids, strict=True)]
        if count_persons([*chain(*ids)], self.layout) < sum(e.n_clients for e in engines):
            raise InputError(
                "Some IDs are in several clients, and a person at m sites would have m² times the "
                "receipt's ρ. Drop --colluders and --engine flower, so that one process finds all "
                "of a person's rows."
            )
        return engines

    def _grouped(self, blocks: Iterable[IntArray], ids: list[Any]) -> ClientEngine:
        from epsilean.vault.persons.grouping import group_persons

        return group_persons(blocks, ids, self.layout, self.seed, self.report)

    def _open(self, data: Any, progress: RowsRead | None = None) -> Table:
        schema, neighbors = self.layout.schema, self.relation.neighbors
        return open_table(data, schema, neighbors, progress, person=self.person)

    def _load_table(
        self, source: OneTable, progress: Progress, stack: ExitStack, ids: list[Any]
    ) -> tuple[Engine, Repairs]:
        data, layout = source.data, self.layout
        table: Table = self._open(header_of(data), lambda done: progress(done, table.size))
        tables: Iterable[Table] = [table]
        if source.scheduler is not None or is_partitioned(data):
            extras = ["distributed"] if source.scheduler is not None else []
            require_extra("dask", "dask", *extras)
            from epsilean.vault.engines.dask import connect, load_on_cluster

            cluster = stack.enter_context(connect(source.scheduler))
            if self.person is None:
                return load_on_cluster(cluster, data, table, layout)
            if is_partitioned(data):  # a person's rows may be in any partition, so all come here
                tables = (self._open(*cluster.compute([part])) for part in partitions_of(data))
        if isinstance(layout, CodeLayout) and layout.counted is not None and self.person is None:
            return Tally(layout.counted, encode_rows(table, layout)), table.repairs
        repairs: list[Repairs] = []

        def blocks() -> Iterator[IntArray]:
            for part in tables:
                yield from encode_rows(part, layout)
                ids.extend(part.ids)
                repairs.append(part.repairs)

        memory = MEMORY_BYTES if isinstance(data, str | os.PathLike) else np.inf
        return stack.enter_context(closing(ChunkEngine(blocks(), memory))), merge_repairs(repairs)

    def _load_clients(self, source: Clients) -> tuple[list[IntArray], list[list[Any]]]:
        tables, ids, named = [], [], []
        with self.report.progress("Reading") as progress:
            for position, data in enumerate(source.tables):
                with about(name := client_name(position, data)):
                    rows, repairs = all_rows(table := self._open(data), self.layout)
                tables.append(rows)
                ids.append(table.ids)
                named.append((name, repairs))
                progress(position + 1, len(source.tables))
        names, compared = [name for name, _ in named], list(tables)
        if source.public is not None:
            public = open_table(source.public, self.layout.schema, "add-remove")
            names, compared = [*names, PUBLIC], [*compared, all_rows(public, self.layout)[0]]
        require_no_copies(names, compared)
        tell_of_clients(named, self.report)
        if isinstance(self.layout, PointLayout) and self.layout.guessed:
            require_to_scale(tables)
        return tables, ids
