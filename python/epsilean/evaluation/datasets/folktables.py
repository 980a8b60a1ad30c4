"""The ACSIncome task of folktables (Ding et al., NeurIPS 2021), with states as clients.

The Census Bureau's 2018 one-year person files are kept where the folktables package keeps them.
"""

import csv
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow
import pyarrow.csv
from numpy.typing import NDArray

from epsilean.errors import InputError
from epsilean.evaluation.datasets.files import Store, common_width, read_clients, write_clients
from epsilean.evaluation.datasets.population import Client, Population
from epsilean.text import decode

SURVEY_URL = "https://www2.census.gov/programs-surveys/acs"
_POSTAL_AND_FIPS = """
    AL01 AK02 AZ04 AR05 CA06 CO08 CT09 DE10 FL12 GA13 HI15 ID16 IL17 IN18 IA19 KS20 KY21 LA22 ME23
    MD24 MA25 MI26 MN27 MS28 MO29 MT30 NE31 NV32 NH33 NJ34 NM35 NY36 NC37 ND38 OH39 OK40 OR41 PA42
    RI44 SC45 SD46 TN47 TX48 UT49 VT50 VA51 WA53 WV54 WI55 WY56 PR72
"""
STATES = {entry[:2]: entry[2:] for entry in _POSTAL_AND_FIPS.split()}
FEATURES = ("SCHL", "MAR", "OCCP", "POBP", "RELP", "SEX", "RAC1P")
_COLUMNS = (*FEATURES, "COW", "AGEP", "PINCP", "WKHP", "PWGTP")
_FILES = ("train_users.hdf5", "val_users.hdf5", "server_data.hdf5")
_RAW_FOLDER = Path("2018", "1-Year")


def load_folktables(
    store: Store, worker_class: int, *, typical_rows: int, other_rows: int, seed: int
) -> Population:
    """Clients hold one class of worker. The server's other rows are of the remaining classes.

    Its typical rows are moved out of the validation rows, so none is ever a training row.
    """
    folder = store.root / "folktables" / "cow_extracted_data" / f"fl-{worker_class}"
    if not all((folder / name).exists() for name in _FILES):
        for name, clients in zip(_FILES, _extract(store, worker_class), strict=True):
            if not (folder / name).exists():
                write_clients(folder / name, "/", "features", clients)
    training, validation, pool = (
        list(read_clients(folder / name, "/", "features").values()) for name in _FILES
    )
    width = common_width((client.rows for client in training + validation + pool), folder)
    generator = np.random.default_rng(seed)
    typical, validation = _take_rows(validation, typical_rows, generator)
    others, _ = _take_rows(pool, other_rows, generator)
    server_rows = np.concatenate([np.empty((0, width), np.float32), *typical, *others])
    return Population(training, validation, server_rows, radius=len(FEATURES) ** 0.5)


def _take_rows(
    clients: list[Client], count: int, generator: np.random.Generator
) -> tuple[list[NDArray[Any]], list[Client]]:
    """Draw rows uniformly, without replacement. Return them, and the clients without them."""
    sizes = [len(client.rows) for client in clients]
    drawn = generator.permutation(sum(sizes)) < count
    pairs = list(zip(clients, np.split(drawn, np.cumsum(sizes, dtype=int))[:-1], strict=True))
    return (
        [client.rows[own] for client, own in pairs],
        [Client(client.rows[~own], client.labels[~own]) for client, own in pairs],
    )


def _extract(store: Store, worker_class: int) -> list[dict[str, Client]]:
    """Return each state's training rows, its validation rows, and a tenth of its other rows."""
    codes = _read_dictionary(store)
    generator = np.random.default_rng(0)
    splits: list[dict[str, Client]] = [{}, {}, {}]
    for state in STATES:
        people = _read_state(store, state)
        working = (people["AGEP"] > 16) & (people["WKHP"] > 0)
        kept = working & (people["PINCP"] > 100) & (people["PWGTP"] >= 1)
        own = np.flatnonzero(kept & (people["COW"] == worker_class))
        others = np.flatnonzero(kept & (people["COW"] != worker_class))
        tenth = generator.permutation(others)[: len(others) // 10]
        for split, chosen in zip(
            splits, [*np.split(own, [len(own) * 9 // 10]), tenth], strict=True
        ):
            rows = np.hstack([_one_hot(people[name][chosen], codes[name]) for name in FEATURES])
            split[state] = Client(rows, people["PINCP"][chosen] > 50_000)
    return splits


def _one_hot(values: NDArray[np.float64], codes: list[int]) -> NDArray[np.bool_]:
    """The last column is for a blank, or a code that the dictionary lacks."""
    matches = values[:, None] == np.array(codes)
    return np.column_stack([matches, ~matches.any(axis=1)])


def _read_dictionary(store: Store) -> dict[str, list[int]]:
    """Return each feature's codes, from lines such as `VAL,SEX,C,1,"1","1","Male"`."""
    url = f"{SURVEY_URL}/tech_docs/pums/data_dict/PUMS_Data_Dictionary_2018.csv"
    path = store.fetch(url, store.root / _RAW_FOLDER / "definition.csv")
    lines = decode(path.read_bytes()).splitlines()
    codes = {}
    for name in FEATURES:
        entries = csv.reader(line for line in lines if line.startswith(f"VAL,{name},"))
        listed = (int(entry[4]) for entry in entries if len(entry) > 4 and entry[4].isdecimal())
        codes[name] = list(dict.fromkeys(listed))
        if not codes[name]:
            raise InputError(
                f"{path} lists no codes for {name}, so it is not the 2018 data dictionary. "
                "Delete it, and run the command again with --download."
            )
    return codes


def _read_state(store: Store, state: str) -> dict[str, NDArray[np.float64]]:
    """Read a state's CSV file if it is unpacked, and else its archive. A blank is NaN."""
    member = f"psam_p{STATES[state]}.csv"
    path = store.root / _RAW_FOLDER / member
    if not path.exists():
        name = f"csv_p{state.lower()}.zip"
        path = store.fetch(f"{SURVEY_URL}/data/pums/2018/1-Year/{name}", path.with_name(name))
    store.announce(f"Reading {path}")
    options = pyarrow.csv.ConvertOptions(
        include_columns=_COLUMNS, column_types=dict.fromkeys(_COLUMNS, pyarrow.float64())
    )
    try:
        source = path if path.suffix == ".csv" else zipfile.Path(path, member)
        with source.open("rb") as file:
            table = pyarrow.csv.read_csv(file, convert_options=options)
    except (pyarrow.ArrowException, zipfile.BadZipFile, zlib.error, OSError) as error:
        raise InputError(
            f"{path} is not a 2018 ACS person file: {str(error)[:200]}. "
            "Delete it, and run the command again with --download."
        ) from None
    return {name: table[name].to_numpy() for name in _COLUMNS}
