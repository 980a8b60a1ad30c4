import sys

import pytest
import rattler

from epsilean import InputError
from epsilean.lean import toolchain


@pytest.fixture
def bare(tmp_path, monkeypatch):
    """A machine with neither Lean nor elan."""
    monkeypatch.setenv("EPSILEAN_CACHE", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    return tmp_path.resolve()


def test_the_downloads_go_into_the_cache(bare, monkeypatch):
    folders = []

    async def solve(*_, gateway, **options):
        folders.append(gateway)

    async def install(_, prefix, cache_dir, **options):
        folders.extend([prefix, cache_dir])
        prefix.mkdir()

    monkeypatch.setattr(rattler, "Gateway", lambda cache_dir: cache_dir)
    monkeypatch.setattr(rattler, "solve", solve)
    monkeypatch.setattr(rattler, "install", install)
    toolchain._install_from_conda_forge()
    assert [folder.is_relative_to(bare) for folder in folders] == [True] * 3


def test_windows_is_told_to_use_elan(bare, monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(InputError, match=r"no Lean for Windows\. Install elan"):
        toolchain._install_from_conda_forge()
