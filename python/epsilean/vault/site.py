"""A site of a federation that trusts its server. Its exact totals leave only under a mask.

`state` is the site's own memory between messages: its setup, its private key and the last round
that it answered. `log` is its own log.
"""

import json
from collections.abc import Callable, Mapping, MutableMapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np

from epsilean.core.lattice import Lattice
from epsilean.core.queries import Relation
from epsilean.errors import InputError
from epsilean.federation import wire
from epsilean.tables.schema import load_schema
from epsilean.vault.engines.clients import ClientEngine
from epsilean.vault.loading import Reader
from epsilean.vault.notes import Progress
from epsilean.vault.rehearsal import Needs, rehearse
from epsilean.vault.sources import Clients, PointLayout

Log = Callable[[str], None]


@dataclass(frozen=True)
class _Logged:
    """A `Report` that writes to a log."""

    log: Log

    def note(self, text: str) -> None:
        self.log(text)

    def warn(self, text: str, details: Sequence[str] = ()) -> None:
        self.log(text)

    def progress(self, description: str) -> AbstractContextManager[Progress]:
        return nullcontext(lambda done, total: None)


def site_join(
    path: str, request: Mapping[str, Any], state: MutableMapping[str, Any], log: Log
) -> bytes:
    """Read the whole file, so that a broken one is refused before any charge, and make a key."""
    from epsilean.vault.federation import masking

    _read(path, request["setup"], log, log)
    clipped = json.loads(request["setup"])["relation"]["unit"] != "row"
    rehearse(Needs(clusters=True, clipped=clipped))
    state.update({"setup": request["setup"], "key": masking.new_private_key(), "round": 0})
    return masking.public_key(state["key"])


def site_totals(
    path: str, request: Mapping[str, Any], state: MutableMapping[str, Any], log: Log
) -> bytes:
    """Answer one round with this site's exact contribution, masked."""
    from epsilean.vault.federation import masking

    if request["round"] <= state["round"]:
        # Two answers under one mask would reveal their difference.
        raise ValueError(f"Round {request['round']} has been answered already.")
    state["round"] = request["round"]
    engine = _read(path, state["setup"], lambda note: None, log)
    own = engine.totals(wire.decode(request["statistics"]))
    vector = np.concatenate([total.ravel() for total in own])
    return masking.mask(vector, state["key"], request["roster"], b"round %d" % request["round"])


def _read(path: str, setup: str, notes: Log, log: Log) -> ClientEngine:
    public = json.loads(setup)
    schema = load_schema(public["schema"])
    lattice = Lattice.box(*schema.feature_bounds, weights=schema.feature_weights)
    layout = PointLayout(schema, lattice)
    reader = Reader(layout, Relation(**public["relation"]), _Logged(notes), public["id"])
    try:
        return reader.pooled(Clients([path]))
    except Exception as error:
        # An error's text reaches the server, and it can quote a row.
        log(f"{path}: {error}")
        raise InputError("It cannot read its file. The site's own log says why.") from None
