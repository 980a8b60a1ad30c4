"""Runs one of Flower's programs, and gives the apps that it starts longer to come up.

Flower starts a process for each message. It abandons one that takes over 30 seconds to report, and
starts another, for ever. Many sites on one machine, or a busy machine, start more slowly than that,
and so would never answer. Flower has no setting for the limit.
"""

import sys
from importlib.metadata import entry_points

START_SECONDS = 300
_LIMIT = "HEARTBEAT_DEFAULT_INTERVAL"


def extend_the_limit() -> None:
    """Set the time limit in every Flower module, since each holds its own copy."""
    for name, module in list(sys.modules.items()):
        if name.startswith("flwr.") and _LIMIT in vars(module):
            setattr(module, _LIMIT, START_SECONDS)


if __name__ == "__main__":
    del sys.argv[0]
    program = entry_points(group="console_scripts")[sys.argv[0]].load()
    extend_the_limit()
    program()
