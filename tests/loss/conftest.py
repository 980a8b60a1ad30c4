import numpy as np
import pytest

from epsilean.vault.randomness import ByteSource


@pytest.fixture(autouse=True)
def repeatable_noise(monkeypatch):
    """Stand seeded streams in for the system's generators, since a ledger refuses a seed."""
    stream, make = ByteSource.seeded(2026), np.random.default_rng
    monkeypatch.setattr(ByteSource, "system", staticmethod(lambda: stream))
    monkeypatch.setattr(np.random, "default_rng", lambda seed=None: make(seed or 0))
