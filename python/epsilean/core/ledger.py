"""A budget that outlives a process: one SQLite file for one data set."""

import os
import re
import secrets
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path

from epsilean.core.accounting import Number, deduct, epsilon_for, round_down, round_up, sqrt_down
from epsilean.core.guarantee import LIMITS, Guarantee, read_guarantee, read_relation, read_unit
from epsilean.core.queries import Neighbors, Relation, Unit
from epsilean.errors import BudgetExceeded, InputError
from epsilean.links import implements
from epsilean.text import quoted

# A ledger of persons has version 2, and any other has version 1.
VERSION = 2
_APPLICATION_ID = int.from_bytes(b"epsl")
_LOCK_TIMEOUT_SECONDS = 120
_TABLES = (
    """CREATE TABLE budget (id TEXT NOT NULL, rho TEXT NOT NULL, epsilon TEXT, delta TEXT,
        neighbors TEXT NOT NULL, unit TEXT NOT NULL, remaining TEXT NOT NULL)""",
    """CREATE TABLE releases (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE,
        time TEXT NOT NULL, method TEXT NOT NULL, rho TEXT NOT NULL, neighbors TEXT NOT NULL,
        rows_per_person INTEGER NOT NULL, charge TEXT NOT NULL)""",
)
# Made by the first charge that has a description. A reader that knows no such table ignores it, so
# ledgers with and without it have the same version.
_DESCRIPTIONS = "CREATE TABLE IF NOT EXISTS descriptions (id TEXT PRIMARY KEY, text TEXT NOT NULL)"


@dataclass(frozen=True)
class Entry:
    """One release: its own ρ and neighbours, and the ρ that the ledger charged for it."""

    id: str
    time: str
    method: str
    rho: Fraction
    neighbors: str
    rows_per_person: int
    charge: Fraction
    description: str = ""


@implements("ledger_isZCDP")
class Ledger:
    """A total budget in ρ, shared by every release from one data set.

    The object holds only the file's path and identity, so copies, threads and processes all
    spend the same budget. A charge is never refunded.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = Path(os.path.realpath(path))
        with self._transaction() as database:
            if database.execute("PRAGMA quick_check").fetchone() != ("ok",):
                raise ValueError("it fails SQLite's integrity check")
            [(self._id, rho, epsilon, delta, neighbors, unit, _)] = database.execute(
                "SELECT * FROM budget"
            )
            stated = (None if text is None else Fraction(text) for text in (epsilon, delta))
            person = None
            if unit == "person":
                [(person,)] = database.execute("SELECT id_column FROM person")
            self._guarantee = Guarantee(
                Fraction(rho), next(stated), next(stated), Relation(neighbors, unit), person
            )
            self._audit(database)

    @classmethod
    def create(
        cls,
        path: str | os.PathLike[str],
        *,
        epsilon: Number | None = None,
        delta: Number | None = None,
        rho: Number | None = None,
        neighbors: Neighbors = "add-remove",
        unit: Unit | None = None,
        person: str | None = None,
    ) -> "Ledger":
        """Create a ledger with a total budget of `rho`, or of `epsilon` with `delta`.

        With `person`, the name of a column of IDs, every release on it protects whole persons.
        """
        relation = read_relation(neighbors, read_unit(unit, person))
        total = read_guarantee(rho=rho, epsilon=epsilon, delta=delta, relation=relation)
        if total.is_pure:
            raise InputError(
                "A ledger counts in rho, which cannot promise a pure epsilon. "
                "Add delta (--delta 1e-6), or give rho instead."
            )
        stated = [number and str(number) for number in (total.rho, total.epsilon, total.delta)]
        target = Path(path)
        try:
            target.touch(exist_ok=False)
        except FileExistsError:
            raise InputError(
                f"{target} already exists, and a ledger is never overwritten. "
                "Keep using it, or choose another name for another data set."
            ) from None
        except OSError as error:
            raise InputError(
                f"Cannot create {target}: {error.strerror}. Check its folder."
            ) from None
        try:
            with closing(sqlite3.connect(target.resolve(), isolation_level=None)) as database:
                database.execute("BEGIN IMMEDIATE")
                database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                database.execute(f"PRAGMA user_version = {VERSION if person else 1}")
                for table in _TABLES:
                    database.execute(table)
                database.execute(
                    "INSERT INTO budget VALUES (?, ?, ?, ?, ?, ?, ?)",
                    (secrets.token_hex(16), *stated, neighbors, relation.unit, str(total.rho)),
                )
                if person:
                    database.execute("CREATE TABLE person (id_column TEXT NOT NULL)")
                    database.execute("INSERT INTO person VALUES (?)", (person,))
                database.execute("COMMIT")
        except sqlite3.Error as error:
            target.unlink()
            raise InputError(f"Cannot write {target}: {error}. Check the free space.") from None
        return cls(target)

    def __repr__(self) -> str:
        return f"Ledger({str(self._path)!r})"

    @property
    def remaining(self) -> Fraction:
        """The ρ that is left."""
        with self._transaction() as database:
            return self._read_remaining(database)

    # The rest is internal: releases, `epsilean ledger` and `verify` use it.

    @property
    def id(self) -> str:
        return str(self._id)

    @property
    def guarantee(self) -> Guarantee:
        """The guarantee of all the releases together, however much is spent."""
        return self._guarantee

    @property
    def rows_per_person(self) -> int:
        """The most rows that any release so far allowed a person."""
        with self._transaction() as database:
            [(most,)] = database.execute("SELECT max(rows_per_person) FROM releases")
        return int(most or 1)

    def entries(self) -> list[Entry]:
        """Return every release, checked against what is left so that damage frees no budget."""
        with self._transaction() as database:
            texts: defaultdict[str, str] = defaultdict(str)
            if database.execute("PRAGMA table_info(descriptions)").fetchall():
                texts.update(database.execute("SELECT id, text FROM descriptions"))
            rows = database.execute("SELECT * FROM releases ORDER BY number")
            entries = [
                Entry(key, time, method, Fraction(rho), near, group, Fraction(charge), texts[key])
                for _, key, time, method, rho, near, group, charge in rows
            ]
            self._audit(database)
            return entries

    def _audit(self, database: sqlite3.Connection) -> Fraction:
        """Return what is left, if the charges add up to the rest of the budget."""
        charges = database.execute("SELECT charge, count(*) FROM releases GROUP BY charge")
        spent = sum(Fraction(charge) * times for charge, times in charges)
        remaining = self._read_remaining(database)
        if spent + remaining != self._guarantee.rho:
            raise ValueError("its charges do not add up")
        return remaining

    @implements("addRemove_to_replace")
    def price(self, release: Guarantee) -> Fraction:
        """Return the ρ that a release costs under the ledger's relation."""
        own, other = self._guarantee.relation, release.relation
        if other.unit != own.unit:
            flag = "--person" if other.unit == "person" else f"--unit {other.unit}"
            raise InputError(
                f"The ledger protects each {own.unit}, but this release protects each "
                f"{other.unit}. Use the ledger's unit, or a ledger made with {flag}."
            )
        # Letter case counts, since a table may have both `id` and `ID`.
        if release.person and release.person != (person := str(self._guarantee.person)):
            raise InputError(
                f"The ledger knows persons by the column {quoted(person)}, and other IDs may "
                f"split one of them in two. Drop --person, and if {quoted(release.person)} holds "
                "the same IDs, rename it."
            )
        if other.neighbors == own.neighbors:
            return release.rho
        if own.neighbors == "add-remove":
            raise InputError(
                "This release makes the number of rows public (replace-one neighbours), which an "
                "add-remove ledger keeps private. Drop --neighbors, and in place of the Net "
                "mechanism use --method marginals; or use a ledger made with --neighbors replace."
            )
        # Replacing is removing and then adding: a group of two.
        return 4 * release.rho

    def require_affordable(self, release: Guarantee) -> None:
        """Check the whole ledger, and refuse a release that it cannot pay for."""
        with self._transaction() as database:
            self._after(release, self._audit(database))

    def charge(
        self, release: Guarantee, *, entry_id: str, method: str, description: str = ""
    ) -> Fraction:
        """Commit a release's cost to disk and return it, or raise and change nothing."""
        with self._transaction("IMMEDIATE") as database:
            before = self._read_remaining(database)
            after = self._after(release, before)
            time = datetime.now(UTC).isoformat(timespec="seconds")
            relation = release.relation
            record = (str(release.rho), relation.neighbors, relation.group, str(before - after))
            database.execute(
                "INSERT INTO releases VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                (entry_id, time, method, *record),
            )
            if description:
                database.execute(_DESCRIPTIONS)
                database.execute("INSERT INTO descriptions VALUES (?, ?)", (entry_id, description))
            database.execute("UPDATE budget SET remaining = ?", (str(after),))
        return before - after

    def _after(self, release: Guarantee, remaining: Fraction) -> Fraction:
        price = self.price(release)
        if price > remaining:
            raise BudgetExceeded(_refusal(release, price, remaining), remaining)
        return deduct(remaining, price)

    def _read_remaining(self, database: sqlite3.Connection) -> Fraction:
        [(ledger_id, text)] = database.execute("SELECT id, remaining FROM budget")
        if ledger_id != self._id:
            raise ValueError("another ledger has taken its place")
        remaining = Fraction(text)
        if not 0 <= remaining <= self._guarantee.rho:
            raise ValueError("what remains is not part of its budget")
        return remaining

    @contextmanager
    def _transaction(self, mode: str = "DEFERRED") -> Iterator[sqlite3.Connection]:
        """Commit the block's work, or fail closed."""
        if not self._path.is_file():
            raise InputError(
                f"There is no ledger at {self._path}. Check the path, or start one for a new data "
                "set with: epsilean ledger create"
            )
        # SQLite takes a Windows share's host as part of the path, after an empty authority.
        address = re.sub("^file://(?=[^/])", "file:////", self._path.as_uri()) + "?mode=rw"
        try:
            connection = sqlite3.connect(
                address, uri=True, timeout=_LOCK_TIMEOUT_SECONDS, isolation_level=None
            )
            with closing(connection) as database:
                database.execute("PRAGMA synchronous = EXTRA")
                database.execute("PRAGMA fullfsync = ON")  # macOS needs it to outlast a power cut
                database.execute(f"BEGIN {mode}")
                self._require_known_format(database)
                yield database
                database.execute("COMMIT")
        except InputError:
            raise
        except (sqlite3.Error, ValueError, TypeError, ZeroDivisionError) as error:
            raise InputError(
                f"The ledger {self._path} cannot be used: {error}. Nothing was released. If the "
                "disk is full, read-only or busy, mend that and try again; if the file is damaged, "
                "restore a copy that holds every charge."
            ) from None

    def _require_known_format(self, database: sqlite3.Connection) -> None:
        [(application,)] = database.execute("PRAGMA application_id")
        [(version,)] = database.execute("PRAGMA user_version")
        if application != _APPLICATION_ID or version < 1:
            raise ValueError("it is not an epsilean ledger")
        if version > VERSION:
            raise InputError(
                f"The ledger {self._path} has format {version}, which is newer than this "
                "epsilean reads. Upgrade epsilean."
            )


def _refusal(release: Guarantee, price: Fraction, remaining: Fraction) -> str:
    """Say why a release is refused, with the largest budget that the ledger would accept."""
    shortfall = (
        f"This release costs rho = {float(round_up(price, 6)):g}, but the ledger has "
        f"{float(round_down(remaining, 6)):g} left. Nothing was charged."
    )
    rho = round_down(release.rho * remaining / price, 4)
    if rho < LIMITS["rho"][0]:
        return f"{shortfall} The budget is spent."
    affordable = f"--rho {float(rho):g}"
    if release.is_pure and release.epsilon:
        epsilon = round_down(sqrt_down(release.epsilon**2 * remaining / price), 4)
        affordable = f"--epsilon {float(epsilon):g}"
    elif release.delta:
        epsilon = round_down(epsilon_for(rho, release.delta) * Fraction("0.99999"), 4)
        affordable += f", or --epsilon {float(epsilon):g} --delta {float(release.delta):g}"
    return f"{shortfall} The largest budget still affordable is {affordable}."
