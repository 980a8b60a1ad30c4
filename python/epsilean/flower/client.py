"""The ClientApp. A site reads the file named by its own `data` setting, and sends masked integers.

Flower starts a new process for every message. The site's private key and the last round that it
answered stay in its SuperNode's state, which never leaves the site.
"""

from collections.abc import Callable

from flwr.app import ConfigRecord, Context, Message, RecordDict
from flwr.clientapp import ClientApp

from epsilean import vault
from epsilean.errors import InputError
from epsilean.flower.grid import RECORD
from epsilean.terminal.printing import complain

app = ClientApp()


def _answer(handler: Callable[..., bytes], message: Message, context: Context) -> Message:
    path = context.node_config.get("data")
    if not isinstance(path, str):
        raise InputError("""Start the SuperNode with --node-config 'data="FILE"'.""")
    if RECORD not in context.state:
        context.state[RECORD] = ConfigRecord()
    state = context.state.config_records[RECORD]
    answer = handler(path, message.content.config_records[RECORD], state, complain)
    return Message(RecordDict({RECORD: ConfigRecord({"answer": answer})}), reply_to=message)


@app.query("join")
def join(message: Message, context: Context) -> Message:
    return _answer(vault.site_join, message, context)


@app.query("totals")
def totals(message: Message, context: Context) -> Message:
    return _answer(vault.site_totals, message, context)
