"""Releases with `person=`, through the public calls. Seeds are fixed."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from epsilean import FederatedKMeans, InputError, KMeans, Ledger, synthesize, verify

from support.commands import run

SCHEMA = {"age": {"min": 0, "max": 100}, "ward": {"values": ["east", "west"]}}
SEEDED = {"schema": SCHEMA, "rho": 0.5, "person": "patient", "insecure_seed": 1}


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def visits():
    """1,500 patients with 1 to 11 visits. The young go east, and the old west."""
    random = np.random.default_rng(0)
    patients = random.permutation(np.repeat(np.arange(1500), random.integers(1, 12, 1500)))
    old = patients % 3 == 0
    return pd.DataFrame(
        {
            "patient": [f"ID{patient:05}" for patient in patients],
            "age": np.where(old, 75, 30) + patients % 7 - 3,
            "ward": np.where(old, "west", "east"),
        }
    )


def centres(data, **changes):
    return KMeans(2, **(SEEDED | changes)).fit(data).cluster_centers_.tolist()


def with_huge_person(visits):
    huge = pd.DataFrame({"patient": "ID99999", "age": [99] * 30_000, "ward": "east"})
    return pd.concat([visits, huge])


@pytest.mark.parametrize("method", ["split", "lloyd"])
def test_one_huge_person_neither_shows_in_the_clusters_nor_spoils_them(visits, method):
    model = KMeans(2, method=method, **SEEDED).fit(with_huge_person(visits))
    assert sorted(model.cluster_centers_[:, 0]) == pytest.approx([30, 75], abs=3)
    assert model.cluster_sizes_.sum() == pytest.approx(len(visits), rel=0.1)
    assert model.receipt_["guarantee"]["unit"] == "person"


@pytest.mark.slow
@pytest.mark.parametrize(
    "how",
    [
        {},
        {"rho": None, "epsilon": 2},
        {"method": "marginals", "queries": "marginals:1", "columns": ["ward"]},
    ],
    ids=["adaptive", "pure", "marginals"],
)
def test_one_huge_person_neither_shows_in_a_table_nor_spoils_it(visits, how):
    release = synthesize(with_huge_person(visits), **(SEEDED | how))
    assert len(release.table) == pytest.approx(len(visits), rel=0.1)
    assert (release.table.ward == "west").mean() == pytest.approx(1 / 3, abs=0.05)
    clipping = release.receipt["parameters"]["clipping"]
    assert clipping["units"] == pytest.approx(1500, rel=0.1)
    assert 0.5 < clipping["kept"] <= 1


@pytest.mark.slow
def test_a_persons_rows_are_found_wherever_they_lie_and_however_the_id_is_written(visits):
    import dask.dataframe
    import polars

    shuffled = visits.sample(frac=1, random_state=0)
    spelled = [f" {cell.lower()}" if row % 2 else cell for row, cell in enumerate(visits.patient)]
    visits.assign(patient=spelled).to_csv("visits.csv", index=False)
    Path("parts").mkdir()
    for part in range(3):
        shuffled[part::3].to_parquet(f"parts/{part}.parquet", row_group_size=500)
    partitioned = dask.dataframe.from_pandas(shuffled, npartitions=4)
    expected = centres(visits)
    for data in (shuffled, "visits.csv", "parts", partitioned, polars.from_pandas(visits)):
        assert centres(data) == expected
    assert synthesize(shuffled, **SEEDED).table.equals(synthesize(visits, **SEEDED).table)


def test_a_person_in_several_clients_of_one_process_is_one_person(visits):
    def fit(clients):
        return FederatedKMeans(2, **SEEDED).fit(clients).cluster_centers_.tolist()

    assert fit([visits[::2], visits[1::2]]) == fit([visits])


def test_a_few_rows_with_no_id_are_left_out_and_many_are_refused(visits):
    nameless = visits.assign(patient=None, age=99)
    with pytest.warns(UserWarning, match="Rows with no ID: 200"):
        assert centres(pd.concat([visits, nameless[:200]])) == centres(visits)
    with pytest.raises(InputError, match=r"2,000 of the [\d,]+ rows have no ID"):
        centres(pd.concat([visits, nameless[:2000]]))


def test_no_id_is_released_even_if_the_schema_describes_its_column(visits):
    schema = {**SCHEMA, "patient": {"min": 0, "max": 10**9}}
    numbered = visits.assign(patient=visits.patient.str[2:].astype(int) + 777_000_000)
    model = KMeans(2, **(SEEDED | {"schema": schema})).fit(numbered)
    assert list(model.receipt_["schema"]["columns"]) == ["age", "ward"]
    kept = [pickle.dumps(model), *map(Path.read_bytes, model.save("out").iterdir())]
    assert not any(b"777000" in content for content in kept)
    with pytest.raises(InputError, match="holds the IDs, which are never released"):
        synthesize(numbered, columns=["patient", "age"], **(SEEDED | {"schema": schema}))


@pytest.mark.parametrize(
    ("terms", "cause"),
    [
        ({"person": "patent"}, "no column .patent"),
        ({"person": 3}, "name of the column of IDs"),
        ({"rows_per_person": 2}, "rows_per_person is for the unit 'row'"),
        ({"neighbors": "replace"}, "Drop --neighbors replace"),
    ],
)
def test_terms_that_do_not_fit_persons_are_refused(visits, terms, cause):
    with pytest.raises(InputError, match=cause):
        centres(visits, **terms)


def test_a_ledger_of_persons_gives_its_unit_and_refuses_less(visits):
    ledger = Ledger.create("budget.db", rho=1, person="patient")
    terms = {"schema": SCHEMA, "rho": 0.25, "ledger": "budget.db"}
    guarantee = KMeans(2, **terms).fit(visits).receipt_["guarantee"]
    assert (guarantee["unit"], guarantee["person"]) == ("person", "patient")
    visits["visit"] = visits["Patient"] = range(len(visits))
    for less in ({"person": "visit"}, {"person": "Patient"}, {"rows_per_person": 20}):
        with pytest.raises(InputError):
            KMeans(2, **terms, **less).fit(visits)
    with pytest.raises(InputError, match="not both"):
        FederatedKMeans(2, unit="row", **terms).fit([visits])
    with pytest.raises(InputError, match=r"no column .patient"):
        KMeans(2, **terms).fit(visits.drop(columns=["patient", "Patient"]))
    assert ledger.remaining == 0.75


def test_a_person_who_is_seen_to_be_at_several_sites_is_refused_without_a_ledger_too(visits):
    model = FederatedKMeans(2, schema=SCHEMA, rho=1, person="patient", colluders=1)
    with pytest.raises(InputError, match="Some IDs are in several clients"):
        model.fit([visits[::2], visits[1::2]])


def test_the_report_says_whom_it_protects_and_what_clipping_took(visits):
    visits.to_csv("visits.csv", index=False)
    Path("visits.toml").write_text("[columns]\nage = { min = 0, max = 100 }\n")
    heading = ["--title", "Visits <2024>", "--about", "From the wards.\n\nMade up."]
    flags = ["--schema", "visits.toml", "--person", "patient", "--rho", 1, "--out", "out", *heading]
    result = run("kmeans", "visits.csv", "-k", 2, *flags)
    assert "for adding or removing one person" in result.stdout
    page = Path("out/report.html").read_text()
    assert "<h1>Visits &lt;2024&gt;</h1>" in page
    assert ">Made up.</p>" in page
    assert "Each person, however many rows they have" in page
    assert "weight was taken away" in page


@pytest.mark.theorem("leanCurator_person")
@pytest.mark.usefixtures("lean")
def test_the_lean_curator_gives_the_same_releases_and_their_receipts_verify(visits):
    assert centres(visits, curator="lean") == centres(visits)
    tables = (synthesize(visits, curator=curator, **SEEDED).table for curator in ("lean", "python"))
    assert next(tables).equals(next(tables))
    release = synthesize(visits, **(SEEDED | {"insecure_seed": None}))
    verify(release.save("out") / "receipt.json")
