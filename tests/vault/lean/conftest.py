import pytest

from epsilean.lean import project

from support.lean_curator import executable


@pytest.fixture(autouse=True)
def built(monkeypatch):
    monkeypatch.setattr(project, "curator", lambda announce: executable())
