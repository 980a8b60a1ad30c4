import pytest

from epsilean.evaluation.datasets import folktables, stackoverflow


@pytest.fixture(autouse=True)
def no_real_hosts(monkeypatch):
    """A test that downloads names its own loopback server. Any other download fails at once."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(folktables, "SURVEY_URL", "unset:survey")
    monkeypatch.setattr(stackoverflow, "DUMP_URL", "unset:dump")
