import json

import h5py
import numpy as np
import pytest

from epsilean.errors import InputError
from epsilean.evaluation.datasets import folktables
from epsilean.evaluation.datasets.files import Store
from epsilean.evaluation.datasets.folktables import FEATURES, STATES, load_folktables

from support.commands import run
from support.paper_data import serve, write_hdf5, zipped

CODES = dict.fromkeys(FEATURES, (1, 2)) | {"OCCP": range(1, 201), "POBP": range(1, 73)}
OCCUPATIONS, BIRTHPLACES = slice(6, 206), slice(207, 279)
DICTIONARY_PATH = "/tech_docs/pums/data_dict/PUMS_Data_Dictionary_2018.csv"
WYOMING_PATH = "/data/pums/2018/1-Year/csv_pwy.zip"
EXTRACTED = "folktables/cow_extracted_data/fl-2"


def dictionary():
    lines = ['NAME,AGEP,N,2,"Age"', 'VAL,AGEP,N,2,"1","99","1 to 99 years"']
    for name, codes in CODES.items():
        lines += [f'NAME,{name},C,4,"Title"', f'VAL,{name},C,4,"bbbb","bbbb","N/A (none, or new)"']
        lines += [f'VAL,{name},C,4,"{code:04}","{code:04}","Code {code}"' for code in codes]
    return "\r\n".join(lines)


def survey(fips):
    """People differ in occupation, and states in birthplace, so every row is unique.

    1 to 20 work for non-profits, 21 to 24 fail one filter each, and 25 to 64 work elsewhere.
    """
    common = dict.fromkeys(FEATURES, "01") | {"AGEP": 17, "WKHP": 1, "PWGTP": 1, "POBP": fips}
    excluded = {21: {"AGEP": 16}, 22: {"PINCP": 100}, 23: {"WKHP": ""}, 24: {"PWGTP": 0}}
    people = [
        {"RT": "P", "SERIALNO": f"2018HU{n:07}", **common, "OCCP": f"{n:04}"}
        | {"COW": 2 if n < 25 else 1, "PINCP": 49_990 + n}
        | excluded.get(n, {})
        for n in range(1, 65)
    ]
    return "\n".join(",".join(map(str, row)) for row in [people[0], *map(dict.values, people)])


@pytest.fixture(scope="module")
def census():
    return {DICTIONARY_PATH: dictionary().encode()} | {
        f"/data/pums/2018/1-Year/csv_p{state.lower()}.zip": zipped(f"psam_p{n}.csv", survey(n))
        for state, n in STATES.items()
    }


@pytest.fixture
def two_states(monkeypatch):
    monkeypatch.setattr(folktables, "STATES", {"AL": "01", "WY": "56"})


def load(root, *, download=False, typical_rows=3, other_rows=5, seed=0):
    store = Store(root, download)
    return load_folktables(store, 2, typical_rows=typical_rows, other_rows=other_rows, seed=seed)


def people(*tables):
    rows = np.concatenate(tables)
    return list(
        zip(rows[:, BIRTHPLACES].argmax(1), rows[:, OCCUPATIONS].argmax(1) + 1, strict=True)
    )


def test_the_command_downloads_every_state_once_and_clusters_them(tmp_path, monkeypatch, census):
    arguments = ["experiment", "--dataset=folktables", "--filter_label=2", "--data", tmp_path]
    arguments += ["--K=2", "--num_uniform_server=30", "--initialization_algorithm=ServerLloyds"]
    with serve(census) as (address, requests):
        monkeypatch.setattr(folktables, "SURVEY_URL", address)
        refused = run(*arguments, "--out", tmp_path / "refused")
        assert (refused.exit_code, requests) == (2, [])
        assert "--download" in refused.stderr
        for out in ("first", "second"):
            assert run(*arguments, "--download", "--out", tmp_path / out).exit_code == 0
    assert sorted(requests) == sorted(census)
    assert json.loads((tmp_path / "second/results.json").read_text())["data"] == {
        "clients": 51,
        "rows": 51 * 18,
        "validation_rows": 51 * 2 - 40,
        "server_rows": 40 + 30,
        "dimension": 200 + 72 + 5 * 2 + 7,
    }


@pytest.mark.usefixtures("two_states")
def test_unpacked_files_are_filtered_encoded_split_and_kept_apart_from_the_server(tmp_path):
    raw = tmp_path / "2018/1-Year"
    raw.mkdir(parents=True)
    (raw / "definition.csv").write_text(dictionary())
    for fips in ("01", "56"):
        (raw / f"psam_p{fips}.csv").write_text(survey(fips))
    population = load(tmp_path)

    alabama = population.training[0]
    assert people(alabama.rows) == [(0, n) for n in range(1, 19)]
    assert alabama.labels.tolist() == [0] * 10 + [1] * 8
    assert (alabama.rows.sum(axis=1) == 7).all()
    server = people(population.server_rows)
    assert [n in (19, 20) for _, n in server] == [True] * 3 + [False] * 5
    assert min(n for _, n in server[3:]) >= 25
    everyone = server + people(*(c.rows for c in population.training + population.validation))
    assert len(set(everyone)) == len(everyone) == 2 * 20 + 5
    with h5py.File(tmp_path / EXTRACTED / "server_data.hdf5") as file:
        assert (file["WY/features"].dtype, len(file["WY/labels"])) == (bool, 4)


def write_reference_layout(root, training):
    rows = np.eye(12, dtype=bool)
    for name, own in (
        ("train_users", training),
        ("val_users", rows[6:9]),
        ("server_data", rows[9:]),
    ):
        labels = np.ones((len(own), 1) if name == "server_data" else len(own), bool)
        write_hdf5(root / EXTRACTED / f"{name}.hdf5", {"CA/features": own, "CA/labels": labels})


def test_server_rows_from_the_reference_layout_do_not_depend_on_the_training_rows(tmp_path):
    found = []
    for training in (np.eye(12, dtype=bool)[:6], np.eye(12, dtype=bool)[:1]):
        write_reference_layout(tmp_path, training)
        population = load(tmp_path, typical_rows=2, other_rows=100)
        assert np.array_equal(population.training[0].rows, training)
        found.append(population.server_rows.argmax(axis=1).tolist())
    assert found[0] == found[1]
    assert sorted(found[0] + [population.validation[0].rows.argmax()]) == [6, 7, 8, 9, 10, 11]


@pytest.mark.parametrize(
    ("training", "complaint"),
    [
        (np.ones((2, 5), bool), "different lengths"),
        (np.ones(12, bool), "not a table"),
        (np.full((2, 12), np.nan), "not finite"),
    ],
)
def test_a_malformed_layout_is_refused(tmp_path, training, complaint):
    write_reference_layout(tmp_path, training)
    with pytest.raises(InputError, match=complaint):
        load(tmp_path)


@pytest.mark.usefixtures("two_states")
@pytest.mark.parametrize("failure", ["missing", "cut short"])
def test_a_failed_download_leaves_nothing_and_a_rerun_fetches_only_the_rest(
    tmp_path, monkeypatch, census, failure
):
    files = {p: body for p, body in census.items() if (p, failure) != (WYOMING_PATH, "missing")}
    with serve(files, cut_short=[WYOMING_PATH]) as (address, _):
        monkeypatch.setattr(folktables, "SURVEY_URL", address)
        with pytest.raises(InputError, match=r"Cannot download .*csv_pwy"):
            load(tmp_path, download=True)
    assert {p.name for p in tmp_path.rglob("*.*")} == {"definition.csv", "csv_pal.zip"}
    with serve(census) as (address, requests):
        monkeypatch.setattr(folktables, "SURVEY_URL", address)
        assert len(load(tmp_path, download=True).training) == 2
    assert requests == [WYOMING_PATH]


@pytest.mark.usefixtures("two_states")
@pytest.mark.parametrize(
    ("path", "body"),
    [
        (DICTIONARY_PATH, b"<html>Access denied</html>"),
        (WYOMING_PATH, b"<html>Access denied</html>"),
        (WYOMING_PATH, zipped("another.csv", "")),
        (WYOMING_PATH, zipped("psam_p56.csv", survey("56").replace("RELP", "RELSHIPP"))),
    ],
    ids=["dictionary", "page", "member", "year"],
)
def test_a_wrong_file_is_named(tmp_path, monkeypatch, census, path, body):
    with serve(census | {path: body}) as (address, _):
        monkeypatch.setattr(folktables, "SURVEY_URL", address)
        with pytest.raises(InputError, match=r"(definition\.csv|csv_pwy\.zip) .*Delete it"):
            load(tmp_path, download=True)
