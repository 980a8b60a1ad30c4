"""Downloads and HDF5 files. Each appears whole or not at all."""

import lzma
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.request import urlopen

import h5py
import numpy as np
from numpy.typing import NDArray

from epsilean import text
from epsilean.errors import InputError
from epsilean.evaluation.datasets.population import Client

_TIMEOUT_SECONDS = 120


def staged(path: Path) -> AbstractContextManager[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    return text.staged(path)


@dataclass(frozen=True)
class Store:
    """A folder laid out like the `data` folder of the paper's code, and how to fill it.

    `model` is a folder with the embedding model. `announce` hears of each slow step.
    """

    root: Path
    download: bool = False
    model: Path | None = None
    announce: Callable[[str], None] = lambda message: None

    def fetch(self, url: str, path: Path) -> Path:
        """Download the file unless it is there. One that ends in .lzma is unpacked on the way."""
        if path.exists():
            return path
        if not self.download:
            raise InputError(
                f"{path} is missing. Add --download to fetch it from {url} (the whole data set "
                "takes gigabytes), or name the folder that holds the data with --data."
            )
        self.announce(f"Downloading {url}")
        try:
            with (
                staged(path) as partial,
                urlopen(url, timeout=_TIMEOUT_SECONDS) as response,
                lzma.open(response) if url.endswith(".lzma") else response as content,
                partial.open("wb") as file,
            ):
                shutil.copyfileobj(content, file)
                if response.length:
                    raise EOFError("the connection closed early")
        except (OSError, EOFError, HTTPException, lzma.LZMAError) as error:
            raise InputError(
                f"Cannot download {url}: {error}. Check the connection and the free space, "
                "and run the command again."
            ) from None
        return path


@contextmanager
def open_hdf5(path: Path) -> Iterator[Any]:
    """Open a file to read. Anything unexpected in it is reported as bad input."""
    try:
        with h5py.File(path, "r") as file:
            yield file
    except (OSError, KeyError, ValueError, TypeError, AttributeError) as error:
        raise InputError(
            f"{path} is not an HDF5 file in the expected layout: {error}. "
            "Move it away, and it will be made again."
        ) from None


def checked_client(rows: NDArray[Any], labels: NDArray[Any]) -> Client:
    """Check arrays as they are read, inside `open_hdf5`."""
    labels = np.ravel(labels).astype(np.int64)
    if rows.ndim != 2 or rows.dtype.kind not in "biuf" or not rows.shape[1]:
        raise ValueError("the rows are not a table of numbers")
    if len(rows) != len(labels) or not np.isfinite(rows).all():
        raise ValueError("a row has no label, or a value that is not finite")
    return Client(rows, labels)


def read_clients(path: Path, group: str, rows_name: str) -> dict[str, Client]:
    """Read `<group>/<client>/{<rows_name>,labels}`. A file without clients may lack the group."""
    with open_hdf5(path) as file:
        return {
            name: checked_client(arrays[rows_name][()], arrays["labels"][()])
            for name, arrays in (file[group].items() if len(file) else ())
        }


def write_clients(path: Path, group: str, rows_name: str, clients: Mapping[str, Client]) -> None:
    with staged(path) as partial, h5py.File(partial, "w") as file:
        parent = file.require_group(group)
        for name, (rows, labels) in clients.items():
            # One-hot rows shrink a hundredfold. Embeddings hardly shrink at all.
            packing = "gzip" if rows.dtype == bool else None
            parent.create_dataset(f"{name}/{rows_name}", data=rows, compression=packing)
            parent.create_dataset(f"{name}/labels", data=labels)


def common_width(tables: Iterable[NDArray[Any]], folder: Path) -> int:
    widths = {table.shape[1] for table in tables}
    if len(widths) != 1:
        problem = "rows of different lengths" if widths else "no client"
        raise InputError(f"{folder} holds {problem}. Move it away, and it will be made again.")
    return int(widths.pop())
