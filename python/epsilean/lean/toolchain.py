"""Finding and installing the pinned Lean toolchain."""

import asyncio
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from epsilean.errors import InputError

VERSION = "4.33.0"
DOWNLOAD_NOTICE = f"Lean {VERSION} is a download of about 0.8 GB, and takes about 4 GB on disk."
ELAN_NAME = f"leanprover/lean4:v{VERSION}"
# Written last, so that an interrupted installation is never mistaken for a whole one.
_INSTALLED_MARK = "installed"


def cache_folder() -> Path:
    folder = Path(os.environ.get("EPSILEAN_CACHE") or user_cache_path("epsilean")).resolve()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot create {folder}: {error.strerror}. Set EPSILEAN_CACHE to a writable folder."
        ) from None
    return folder


def _conda_prefix() -> Path:
    return cache_folder() / f"lean-{VERSION}"


def _output(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()


def find() -> Path | None:
    """Return the folder that holds `lean` and `lake`. This never downloads anything."""
    if shutil.which("elan") and ELAN_NAME in _output("elan", "toolchain", "list").split():
        return Path(_output("elan", "run", ELAN_NAME, "lean", "--print-prefix")) / "bin"
    if (_conda_prefix() / _INSTALLED_MARK).exists():
        return _conda_prefix() / "bin"
    # With elan, `lean` on the path is a proxy, and merely asking its version can start a download.
    lean = None if shutil.which("elan") else shutil.which("lean")
    if lean and f"version {VERSION}," in _output(lean, "--version"):
        return Path(_output(lean, "--print-prefix")) / "bin"
    return None


@cache
def program(name: str) -> Path:
    folder = find()
    if folder is None:
        raise InputError(f"Lean is not installed. Run: epsilean lean install ({DOWNLOAD_NOTICE})")
    return folder / name


def install() -> Path:
    """Install Lean with elan if that is present, else from conda-forge. Return its folder."""
    with FileLock(cache_folder() / "install.lock"):
        if find() is None and shutil.which("elan"):
            subprocess.run(["elan", "toolchain", "install", ELAN_NAME], check=False)
        if find() is None:
            _install_from_conda_forge()
    return program("lean").parent


def _install_from_conda_forge() -> None:
    if sys.platform == "win32":
        raise InputError(
            "conda-forge has no Lean for Windows. Install elan, Lean's own version manager, and "
            "run this again, or use WSL."
        )
    import rattler

    # Left alone, rattler would unpack gigabytes into a cache of its own, in the home folder.
    downloads = cache_folder() / "downloads"

    async def solve_and_install() -> None:
        packages = await rattler.solve(
            ["conda-forge"],
            [f"lean4=={VERSION}"],
            gateway=rattler.Gateway(cache_dir=downloads / "repodata"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            packages,
            _conda_prefix(),
            cache_dir=downloads / "packages",
            client=rattler.Client(),
            show_progress=os.isatty(2),
        )

    try:
        asyncio.run(solve_and_install())
    except Exception as error:  # rattler's errors share no base class
        raise InputError(
            f"Could not install Lean {VERSION} from conda-forge: {error}. Check the network and "
            "the free space, or install elan and try again."
        ) from None
    (_conda_prefix() / _INSTALLED_MARK).touch()
