import os

import numpy as np
import pytest

from epsilean.vault.randomness import ByteSource

# Every test here is repeatable. Another seed shows whether one passes by luck.
SEED = int(os.environ.get("AUDIT_TEST_SEED", 2026))


@pytest.fixture
def rng():
    return np.random.Generator(np.random.PCG64(SEED))


@pytest.fixture(autouse=True)
def repeatable_noise(monkeypatch, rng):
    """Stand seeded streams in for the system's generator. Runs still get fresh noise."""
    stream, make = ByteSource.seeded(SEED), np.random.default_rng
    monkeypatch.setattr(ByteSource, "system", staticmethod(lambda: stream))
    monkeypatch.setattr(
        np.random, "default_rng", lambda seed=None: rng.spawn(1)[0] if seed is None else make(seed)
    )
