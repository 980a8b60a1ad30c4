"""Opens the compiled curator on rows that a test holds."""

from contextlib import contextmanager
from functools import cache
from types import SimpleNamespace

from epsilean.lean import project, toolchain
from epsilean.vault.engines.clients import ClientEngine
from epsilean.vault.lean.curator import LeanCurator
from epsilean.vault.lean.process import Holding, start

_BUILD = project.curator


@cache
def executable():
    """Asking Lake whether it is up to date takes longer than most tests, so ask once."""
    toolchain.install()
    return _BUILD()


@contextmanager
def lean_process(clients, width, budget, relation, *, codes=False, seed=0, selection_only=False):
    holding = Holding(codes, width, [len(rows) for rows in clients], clients)
    terms = SimpleNamespace(budget=budget, relation=relation)
    with start(executable(), holding, terms, selection_only, seed) as process:
        yield process


@contextmanager
def lean_curator(clients, width, budget, relation, **options):
    with lean_process(clients, width, budget, relation, **options) as process:
        yield LeanCurator(process, ClientEngine(clients), budget, relation)
