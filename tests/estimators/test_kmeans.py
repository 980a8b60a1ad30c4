"""`KMeans` among scikit-learn's tools, and its refusals."""

import json
import pickle
from hashlib import sha256

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks

from epsilean import InputError, KMeans, Ledger
from epsilean.vault import loading

from support.clusters import blobs, cost, distances

ROWS, CENTERS = blobs(1200, 2, 3)
FRAME = pd.DataFrame(ROWS, columns=["a", "b"])

# docs/kmeans.md lists the same.
EXCEPTIONS = {
    "check_clustering": "labels_ would put exact facts about each row in the fitted model",
    "check_dtype_object": "one cell that is not a number is a missing value",
    "check_estimators_empty_data_messages": "an error would reveal that the table is empty",
}


def seeded(k=3, **options):
    return KMeans(k, **{"bounds": (-1, 1), "rho": 1, "insecure_seed": 0, **options})


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_it_passes_the_estimator_checks_except_for_reasons_of_privacy():
    model = seeded(bounds=(-10, 110), rho=10_000, n_iter=1)
    results = estimator_checks.check_estimator(model, on_fail=None)
    assert {r["check_name"] for r in results if r["status"] == "failed"} == set(EXCEPTIONS)
    assert sum(r["status"] == "passed" for r in results) > 30
    for name in ("transformer_get_feature_names_out_pandas", "set_output_transform_pandas"):
        getattr(estimator_checks, f"check_{name}")("KMeans", model)


def test_with_one_range_the_geometry_is_euclidean():
    model = seeded().fit(ROWS)
    squares = distances(ROWS, model.cluster_centers_)
    assert np.allclose(model.transform(ROWS) ** 2, squares)
    assert np.array_equal(model.predict(ROWS), squares.argmin(axis=1))
    assert np.array_equal(seeded().fit_predict(ROWS), squares.argmin(axis=1))
    assert model.score(ROWS) == pytest.approx(-cost(ROWS, model.cluster_centers_))


def test_the_units_of_a_column_matter_only_without_scaling():
    stretch = np.array([1, 64])
    plain = seeded().fit(ROWS)
    scaled = seeded(bounds=(-stretch, stretch)).fit(ROWS * stretch)
    assert np.array_equal(scaled.cluster_centers_, plain.cluster_centers_ * stretch)
    assert np.array_equal(scaled.predict(ROWS * stretch), plain.predict(ROWS))
    raw = seeded(bounds=(-stretch, stretch), scale=False).fit(ROWS * stretch)
    expected = distances(ROWS * stretch, raw.cluster_centers_)
    assert np.allclose(raw.transform(ROWS * stretch) ** 2, expected)


def test_a_column_squeezed_into_few_steps_is_named():
    with pytest.warns(UserWarning, match="'a' would span under 100 steps"):
        seeded(bounds={"a": (-1, 1), "b": (-1000, 1000)}, scale=False).fit(FRAME)


@pytest.mark.parametrize("neighbors", ["add-remove", "replace"])
def test_every_kind_of_table_gives_the_same_bits(tmp_path, monkeypatch, neighbors):
    monkeypatch.setattr(loading, "MEMORY_BYTES", 0)
    rows = ROWS.astype(np.float32)
    rows[3, 0], rows[4, 1], rows[5, 0] = np.nan, np.inf, -7
    frame = pd.DataFrame(rows, columns=["a", "b"])
    frame.to_parquet(tmp_path / "rows.parquet")
    others = [rows.astype(float), np.asfortranarray(rows), rows.tolist(), frame]
    others += [pl.DataFrame(rows, schema=["a", "b"]), tmp_path / "rows.parquet"]
    model = seeded(method="lloyd", neighbors=neighbors)
    expected = model.fit(rows).cluster_centers_
    for table in others:
        assert np.array_equal(model.fit(table).cluster_centers_, expected)


def test_bounds_by_name_choose_columns_in_any_order():
    model = seeded(bounds={"b": (-1, 1), "a": (-1, 1)}).fit(FRAME.assign(name="x"))
    assert list(model.feature_names_in_) == ["a", "b"]
    assert len(model.get_feature_names_out(["a", "b", "name"])) == model.n_clusters
    assert cost(ROWS, model.cluster_centers_) < 1.05 * cost(ROWS, CENTERS)
    assert np.array_equal(model.predict(FRAME), model.predict(FRAME[["b", "a"]]))
    with pytest.raises(InputError, match="b"):
        model.predict(FRAME[["a"]])


def test_an_array_and_a_frame_are_matched_by_position():
    nameless = seeded().fit(ROWS)
    for frame in (FRAME, pl.from_pandas(FRAME)):
        assert np.array_equal(nameless.predict(frame), nameless.predict(ROWS))
    with pytest.raises(InputError, match="X has 1 features"):
        nameless.predict(FRAME[["a"]])
    named = seeded(bounds={"b": (-1, 1), "a": (-1, 1)}).fit(FRAME)
    assert np.array_equal(named.transform(ROWS), named.transform(FRAME))
    with pytest.raises(InputError, match="X has 2 features"):
        seeded(bounds={"b": (-1, 1)}).fit(FRAME).transform(ROWS)


def test_a_model_forgets_the_names_of_columns_that_it_did_not_use():
    frame = FRAME.rename(columns={"a": "A "}).assign(diagnosis_rare=0)
    model = seeded(bounds={"b": (-1, 1), "a": (-1, 1)}).fit(frame)
    assert list(model.feature_names_in_) == ["A ", "b"]
    assert b"diagnosis_rare" not in pickle.dumps(model)


def test_categories_are_one_hot_encoded():
    schema = {"a": {"min": -1, "max": 1}, "kind": {"values": ["p", "q"]}}
    frame = FRAME.assign(kind=["p", "q"] * 600)
    model = seeded(2, bounds=None, schema=schema).fit(frame)
    assert sorted(np.round(model.cluster_centers_[:, 1:], 1).tolist()) == [[0, 1], [1, 0]]
    assert len(set(zip(model.predict(frame), frame.kind, strict=True))) == 2


def test_it_works_in_a_pipeline_and_survives_cloning_and_pickling():
    pipeline = make_pipeline(FunctionTransformer(np.tanh), seeded()).set_output(transform="pandas")
    output = pipeline.fit_transform(FRAME)
    assert list(output.columns) == ["kmeans0", "kmeans1", "kmeans2"]
    assert clone(pipeline).fit_transform(FRAME).equals(output)
    assert pickle.loads(pickle.dumps(pipeline[-1])).transform(np.tanh(FRAME)).equals(output)


def test_a_saved_release_is_hashed_and_never_overwritten(tmp_path):
    with pytest.raises(NotFittedError):
        seeded().save(tmp_path / "out")
    model = seeded().fit(FRAME.rename(columns={"a": r"$\bad$ 年龄"}))
    folder = model.save(tmp_path / "out")
    hashes = json.loads((folder / "receipt.json").read_text())["outputs"]
    assert sorted(hashes) == ["centers.csv", "clusters.png", "report.html", "sizes.csv"]
    assert all(sha256((folder / n).read_bytes()).hexdigest() == h for n, h in hashes.items())
    saved = np.loadtxt(folder / "centers.csv", delimiter=",", skiprows=1, encoding="utf-8")
    assert np.array_equal(saved, model.cluster_centers_)
    with pytest.raises(InputError, match="never overwritten"):
        model.save(folder)


@pytest.mark.parametrize("table", [ROWS, FRAME], ids=["array", "frame"])
def test_heavy_repairs_are_warned_of(table):
    with pytest.warns(UserWarning, match="outside 0 to 1"):
        seeded(bounds=(0, 1)).fit(table)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"bounds": None}, "exactly one of bounds"),
        ({"radius": 1}, "exactly one of bounds"),
        ({"bounds": None, "radius": float("nan")}, "radius"),
        ({"bounds": None, "radius": 0}, "radius"),
        ({"bounds": None, "radius": 10**400}, "radius"),
        ({"bounds": (0, float("inf"))}, "max"),
        ({"bounds": ([0, 0, 0], 1)}, "3 entries"),
        ({"rho": float("nan")}, "rho"),
        ({"rho": float("inf")}, "rho"),
        ({"rho": -1}, "rho"),
        ({"rho": None, "epsilon": 1}, "delta"),
        ({"n_clusters": 0}, "from 1 to 1,024"),
        ({"n_clusters": 1025}, "from 1 to 1,024"),
        ({"n_clusters": 2.5}, "whole number"),
        ({"method": "elkan"}, "'split' or 'lloyd'"),
        ({"n_iter": 0}, "from 1 to 100"),
        ({"init": "k-means++"}, "public starting centres"),
        ({"init": CENTERS[:2]}, r"shape \(3, 2\)"),
        ({"init": CENTERS * np.nan}, "finite"),
        ({"init": CENTERS + np.inf}, "finite"),
        ({"scale": "no"}, "True or False"),
        ({"insecure_seed": True}, "insecure_seed must be a whole number"),
    ],
)
def test_a_mistake_is_named_and_costs_nothing(tmp_path, options, cause):
    ledger = Ledger.create(tmp_path / "budget.db", rho=5)
    with pytest.raises(InputError, match=cause):
        KMeans(**{"n_clusters": 3, "bounds": (-1, 1), "rho": 1, **options}, ledger=ledger).fit(ROWS)
    assert ledger.remaining == 5


def test_too_many_features_are_refused():
    schema = {"code": {"values": [str(i) for i in range(10_001)]}}
    with pytest.raises(InputError, match="10,001 features"):
        seeded(bounds=None, schema=schema).fit({"code": ["1"]})
