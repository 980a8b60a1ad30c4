"""The handle by which code outside the vault refers to rows that it cannot see."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, NoReturn

from epsilean.core.guarantee import Guarantee
from epsilean.core.sharing import Sharing
from epsilean.errors import InputError
from epsilean.federation.curator import SharedCurator, Shares
from epsilean.vault.curator import Curator, Engine
from epsilean.vault.engines.clients import ClientEngine
from epsilean.vault.notes import Report
from epsilean.vault.randomness import ByteSource
from epsilean.vault.rehearsal import Needs, rehearse

if TYPE_CHECKING:
    from epsilean.vault.plan import Plan

AnyCurator = Curator | SharedCurator


class Rows:
    """Rows that were read. `public_size` is their number, if the relation makes that public."""

    def __init__(
        self, engine: Engine, public_size: int | None = None, clients: int | None = None
    ) -> None:
        self._engine = engine
        self._clients = clients
        self.public_size = public_size

    def curator(self, plan: "Plan", source: ByteSource, needs: Needs) -> AnyCurator:
        """Try what can fail, and return a curator that has answered nothing. `Plan.open` pays."""
        rehearse(replace(needs, clipped=plan.guarantee.relation.unit != "row"))
        budget, relation = plan.guarantee.budget, plan.guarantee.relation
        return Curator(self._engine, budget, relation, source, selection_only=plan.selection_only)

    def warn_if_fewer(self, needed: int, unit: str, report: Report) -> None:
        if self._clients is not None and self._clients < needed:
            report.warn(
                f"There are too few {unit}s to protect whole {unit}s: {self._clients:,}, where "
                f"this budget needs about {needed:,}. Expect centres that are mostly noise, or "
                "that follow any public rows. Use a larger budget, or fewer clusters or columns."
            )

    @contextmanager
    def holding_room(self, folder: Path, fixed: int, per_row: int) -> Iterator[None]:
        """Hold the bytes that a release needs in a nameless file, or refuse."""
        size = fixed + (per_row << self._engine.size().bit_length() if per_row else 0)
        with TemporaryFile(dir=folder) as file:
            try:
                if hasattr(os, "posix_fallocate"):
                    os.posix_fallocate(file.fileno(), 0, size)
                else:
                    file.truncate(size)
            except OSError as error:
                raise InputError(
                    f"There is no room for up to {size / 1e6:.1f} MB of output in "
                    f"{folder.parent}: {error.strerror}. Free some space, raise any limit on the "
                    "size of a file, or choose another folder."
                ) from None
            yield

    def __reduce__(self) -> NoReturn:
        raise TypeError("Private rows cannot be pickled or copied.")


class SharedRows(Rows):
    """Rows behind the gates of sites that add the noise themselves. No curator holds any."""

    def __init__(
        self,
        sharing: Sharing,
        reach: Callable[[Guarantee, ByteSource], Shares],
        clients: int | None,
    ) -> None:
        super().__init__(ClientEngine([]), clients=clients)
        self._sharing, self._reach = sharing, reach

    def curator(self, plan: "Plan", source: ByteSource, needs: Needs) -> AnyCurator:
        rehearse(needs)
        return SharedCurator(self._reach(plan.guarantee, source), self._sharing, plan.guarantee)
