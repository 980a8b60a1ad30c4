import pytest

from epsilean.core.randomness import ByteSource


@pytest.fixture(autouse=True)
def repeatable_noise(monkeypatch):
    """Stand one seeded stream in for the system's generator. Runs still get fresh noise."""
    stream = ByteSource.seeded(2026)
    monkeypatch.setattr(ByteSource, "system", staticmethod(lambda: stream))
