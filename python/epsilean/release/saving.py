"""Output folders are written whole or not at all, and never over an earlier one."""

import json
import os
import shutil
import tempfile
import warnings
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from hashlib import sha256
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from epsilean.core.receipt import Receipt, hash_outputs
from epsilean.errors import InputError

RECEIPT_NAME = "receipt.json"

Files = Mapping[str, bytes]


class Release:
    """What may be published: tables, pictures of them, and a receipt."""

    receipt: Receipt

    def tables(self) -> dict[str, bytes]:
        raise NotImplementedError

    def pictures(self) -> dict[str, Callable[[], bytes]]:
        """Name the files that the release can do without, each with what draws it."""
        raise NotImplementedError

    def files(self, warn: Callable[[str], object], *, pictures: bool = True) -> dict[str, bytes]:
        """Return every file, with a receipt that holds the hash of each of the others."""
        files = self.tables()
        for name, draw in self.pictures().items() if pictures else ():
            try:
                files[name] = draw()
            except Exception as error:  # the tables are paid for, whatever went wrong here
                warn(
                    f"{name} could not be drawn, and is left out: {error!r}. The tables are whole."
                )
        receipt = {**self.receipt, "outputs": hash_outputs(files)}
        return {
            **files,
            RECEIPT_NAME: f"{json.dumps(receipt, indent=2, allow_nan=False)}\n".encode(),
        }

    def save(self, directory: str | os.PathLike[str]) -> Path:
        """Write the tables, their pictures and the receipt to a new or empty folder."""
        with Destination(directory) as destination:
            return destination.write(self.files(warnings.warn))


class Destination:
    """A new or empty folder. Entering claims it, and tries each step that writing will take.

    Files go to a hidden folder beside it, which then takes its name in one step.
    """

    def __init__(self, directory: str | os.PathLike[str]) -> None:
        self._shown, self._target = directory, check_destination(directory)
        # One short name for each destination: any name that is legal fits, and two runs collide.
        key = sha256(os.fsencode(self._target.name)).hexdigest()[:12]
        self.staging = self._target.with_name(f".epsilean-{key}.partial")
        self._rescued: Path | None = None
        self._complete = False
        self._cleanup = ExitStack()

    @property
    def saved_in(self) -> Path | None:
        """Where the whole output is, if anywhere. This holds at whichever line writing stopped."""
        if self._rescued or not self._complete:
            return self._rescued
        return self.staging if self.staging.exists() else self._target

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            try:
                self._claim(cleanup)
            except Timeout:
                raise InputError(
                    f"Another run is writing to {self._shown}. Choose another folder."
                ) from None
            except OSError as error:
                raise _cannot_write(self._shown, error) from None
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def _claim(self, cleanup: ExitStack) -> None:
        target, staging = self._target, self.staging
        for parent in reversed(target.parents):
            if not parent.exists():
                parent.mkdir(exist_ok=True)
                cleanup.callback(_if_possible, parent.rmdir)
        lock = staging.with_suffix(".lock")
        cleanup.enter_context(FileLock(lock, timeout=0))
        cleanup.callback(_if_possible, lock.unlink)
        check_destination(self._shown)
        if (staging / RECEIPT_NAME).exists():
            raise InputError(
                f"{staging} holds a release from a run that was killed. Move it first."
            )
        shutil.rmtree(staging, ignore_errors=True)
        if target.exists():
            # Another user's folder may refuse to be replaced. Only trying tells.
            target.rename(staging).rename(target)
        staging.mkdir()
        cleanup.callback(self._discard_unless_complete)
        if target.exists():
            shutil.copymode(target, staging)
            with suppress(OSError, AttributeError):
                os.chown(staging, -1, target.stat().st_gid)

    def _discard_unless_complete(self) -> None:
        if not self._complete:
            shutil.rmtree(self.staging, ignore_errors=True)

    def write(self, files: Files, *, paid: Release | None = None) -> Path:
        """Write the folder. Failing that, keep a `paid` release in the temporary folder."""
        try:
            _write_files(self.staging, files)
            self._complete = True
            if self._target.is_dir():
                self._target.rmdir()
            return self.staging.rename(self._target)
        except OSError as error:
            self._complete = False
            if paid:
                self._rescue(files)
            if paid and not self._rescued:
                self._rescue(paid.files(warnings.warn, pictures=False))
            raise _cannot_write(self._shown, error) from None

    def _rescue(self, files: Files) -> None:
        shutil.rmtree(self.staging, ignore_errors=True)
        with suppress(OSError), ExitStack() as undo:
            folder = Path(tempfile.mkdtemp(prefix="epsilean-release-"))
            undo.callback(shutil.rmtree, folder, ignore_errors=True)
            _write_files(folder, files)
            undo.pop_all()
            self._rescued = folder


def check_destination(directory: str | os.PathLike[str]) -> Path:
    """Refuse a folder that is taken, or whose path cannot be followed. Return that path."""
    target = Path(os.path.realpath(directory))
    try:
        with suppress(FileNotFoundError):
            target.stat()
            if not target.is_dir() or any(target.iterdir()):
                raise InputError(
                    f"{directory} already exists, and earlier output is never overwritten. "
                    "Choose a new or empty folder."
                )
    except OSError as error:
        raise _cannot_write(directory, error) from None
    if target == Path.cwd() or os.path.ismount(target):
        raise InputError(f"{directory} cannot be replaced whole. Name a new folder inside it.")
    return target


def write_folder(directory: str | os.PathLike[str], files: Files) -> Path:
    with Destination(directory) as destination:
        return destination.write(files)


def _write_files(folder: Path, files: Files) -> None:
    for name, content in files.items():
        with (folder / name).open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())


def _if_possible(remove: Callable[[], None]) -> None:
    with suppress(OSError):
        remove()


def _cannot_write(directory: str | os.PathLike[str], error: OSError) -> InputError:
    return InputError(
        f"Cannot write to {directory}: {error.strerror}. Check the path, its permissions and the "
        "free space, or choose another folder."
    )
