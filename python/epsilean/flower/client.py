"""The ClientApp. A site reads the file named by its own `data` setting, and sends masked integers.

Flower starts a new process for every message. The site's private key and the last round that it
answered stay in its SuperNode's state, which never leaves the site.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

import numpy as np
from flwr.app import ConfigRecord, Context, Message, RecordDict
from flwr.clientapp import ClientApp

from epsilean.errors import InputError
from epsilean.release.features import FeatureSpace
from epsilean.tables.schema import load_schema
from epsilean.terminal.printing import complain
from epsilean.vault.engines import masking, wire
from epsilean.vault.engines.clients import ClientEngine
from epsilean.vault.engines.flower import RECORD
from epsilean.vault.loading import encode_whole
from epsilean.vault.reading.table import Table, open_table

app = ClientApp()


@contextmanager
def _reading(context: Context, setup: str) -> Iterator[tuple[Table, FeatureSpace]]:
    """Open the site's file. Flower sends an error's text to the server, and it can quote a row."""
    path, public = context.node_config.get("data"), json.loads(setup)
    if not isinstance(path, str):
        raise InputError("""Start the SuperNode with --node-config 'data="FILE"'.""")
    space = FeatureSpace.box(load_schema(public["schema"]))
    try:
        yield open_table(path, space.schema, public["neighbors"]), space
    except Exception as error:
        complain(f"{path}: {error}")
        raise InputError("It cannot read its file. The site's own log says why.") from None


def _reply(message: Message, answer: bytes) -> Message:
    return Message(RecordDict({RECORD: ConfigRecord({"answer": answer})}), reply_to=message)


@app.query("join")
def join(message: Message, context: Context) -> Message:
    """Read the whole file, so that a broken one is refused before any charge, and make a key."""
    setup = cast(str, message.content.config_records[RECORD]["setup"])
    with _reading(context, setup) as (table, _):
        for _block in table.features():
            pass
    # Repairs are exact, so they go to the site's own log and nowhere else.
    for line in table.repairs.messages() if table.repairs else []:
        complain(line)
    key = masking.new_private_key()
    context.state[RECORD] = ConfigRecord({"setup": setup, "key": key, "round": 0})
    return _reply(message, masking.public_key(key))


@app.query("totals")
def totals(message: Message, context: Context) -> Message:
    """Answer one round with this site's exact contribution, masked."""
    request, state = message.content.config_records[RECORD], context.state.config_records[RECORD]
    round_number = cast(int, request["round"])
    if round_number <= cast(int, state["round"]):
        # Two answers under one mask would reveal their difference.
        raise ValueError(f"Round {round_number} has been answered already.")
    state["round"] = round_number
    with _reading(context, cast(str, state["setup"])) as (table, space):
        engine = ClientEngine([encode_whole(table, space)])
    own = engine.totals(wire.decode(cast(str, request["statistics"])))
    vector = np.concatenate([total.ravel() for total in own])
    key, roster = cast(bytes, state["key"]), cast(list[bytes], request["roster"])
    return _reply(message, masking.mask(vector, key, roster, round_number))
