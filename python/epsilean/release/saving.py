"""Output folders are written whole or not at all, and never over an earlier one."""

import json
import os
import secrets
import shutil
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryFile

from epsilean.core.receipt import Receipt, hash_outputs
from epsilean.errors import InputError

RECEIPT_NAME = "receipt.json"


def check_destination(directory: str | os.PathLike[str]) -> Path:
    """Refuse a folder that is taken or cannot be written. Call it before charging."""
    try:
        target = Path(directory).resolve()
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise InputError(
                f"{directory} already exists, and earlier output is never overwritten. "
                "Choose a new or empty folder."
            )
        if target == Path.cwd() or os.path.ismount(target):
            raise InputError(f"{directory} cannot be replaced whole. Name a new folder inside it.")
        nearest = next(parent for parent in target.parents if parent.exists())
        TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(
            f"Cannot write to {directory}: {error.strerror}. Choose another folder."
        ) from None
    return target


def write_folder(directory: str | os.PathLike[str], files: Mapping[str, bytes]) -> Path:
    """Write the files beside their destination, then move them there in one step."""
    target = Path(directory).resolve()
    staging = target.with_name(f"{target.name[:100]}.{secrets.token_hex(4)}.partial")
    try:
        staging.mkdir(parents=True)
        for name, content in files.items():
            with (staging / name).open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
    except BaseException as error:
        shutil.rmtree(staging, ignore_errors=True)
        if isinstance(error, OSError):
            raise InputError(
                f"Cannot write to {directory}: {error.strerror}. Check the free space and the "
                "folder's permissions."
            ) from None
        raise
    try:
        if target.is_dir():
            target.rmdir()
        staging.rename(target)
    except OSError:
        # The release is paid for, so it is kept.
        raise InputError(
            f"{directory} was taken meanwhile. The whole output is in {staging}: move it."
        ) from None
    return target


def save_release(
    directory: str | os.PathLike[str], receipt: Receipt, files: Mapping[str, bytes]
) -> Path:
    """Write the files with a receipt that holds the hash of each."""
    complete = {**receipt, "outputs": hash_outputs(files)}
    text = json.dumps(complete, indent=2, allow_nan=False) + "\n"
    return write_folder(directory, {**files, RECEIPT_NAME: text.encode()})
