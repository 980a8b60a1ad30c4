"""A row with missing values counts, and a centre is the mean of the values that are present."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from epsilean import FederatedKMeans, InputError, KMeans
from epsilean.algorithms.kmeans.clustering import Region
from epsilean.algorithms.kmeans.gaps import Gaps

from support.commands import run
from support.pages import text_of

pytestmark = pytest.mark.filterwarnings("error")

MEANS = np.array([[15.0, 80, 20, 85], [75, 20, 90, 10]])
LABELS = np.arange(8000) % 2
COMPLETE = np.random.default_rng(0).normal(MEANS[LABELS], 3).clip(0, 100)
AT_ONE = {"epsilon": 1, "delta": 1e-6, "insecure_seed": 0}


def with_gaps(share):
    """One cluster lacks a share of one column, and the other a third of two more."""
    rates = np.array([[0, share, 0, 0], [0, 0, 1 / 3, 1 / 3]])[LABELS]
    return np.where(np.random.default_rng(1).random(COMPLETE.shape) < rates, np.nan, COMPLETE)


def fitted(how, rows, **budget):
    box, clients = {"bounds": (0, 100), **budget}, np.array_split(rows[40:], 796)
    match how:
        case "split" | "lloyd":
            return KMeans(2, method=how, **box).fit(rows)
        case "lloyd, replace":
            return KMeans(2, method="lloyd", neighbors="replace", **box).fit(rows)
        case "split, radius" | "lloyd, radius":
            return KMeans(2, method=how[:5], radius=150, init=MEANS + 9, **budget).fit(rows)
        case "split, persons" | "lloyd, persons":
            frame = pd.DataFrame(rows, columns=list("abcd")).assign(id=np.arange(len(rows)) // 4)
            return KMeans(2, method=how[:5], person="id", init=MEANS + 9, **box).fit(frame)
        case "guided":
            return FederatedKMeans(2, **budget).fit([rows[40:]], rows[:40])
    return FederatedKMeans(2, unit="client", **box).fit(clients, rows[:40])


@pytest.mark.parametrize("share", [1 / 3, 1 / 2, 4 / 5])
@pytest.mark.parametrize(
    "how",
    [
        *("split", "split, radius", "split, persons", "guided", "clients"),
        *("lloyd", "lloyd, replace", "lloyd, radius", "lloyd, persons"),
    ],
)
def test_a_centre_is_the_mean_of_the_values_that_are_present(how, share):
    rows = with_gaps(share)
    exact = [np.nanmean(rows[label == LABELS], axis=0) for label in (0, 1)]
    model = fitted(how, rows, rho=1e4, insecure_seed=0)
    order = model.cluster_centers_[:, 0].argsort()
    # With gaps at the midpoint, a centre would be off by 10 or more.
    assert np.abs(model.cluster_centers_[order] - exact).max() < 0.1
    assert model.cluster_sizes_ == pytest.approx([4000, 4000], rel=0.1)


@pytest.mark.parametrize(("how", "most"), [("split", 0.5), ("guided", 0.5), ("lloyd", 2.5)])
def test_gaps_cost_little_accuracy_at_a_usual_budget(how, most):
    centers = fitted(how, with_gaps(1 / 2), **AT_ONE).cluster_centers_
    assert np.abs(centers[centers[:, 0].argsort()] - MEANS).max() < most


@pytest.mark.parametrize("method", ["split", "lloyd"])
def test_the_shares_of_categories_are_among_the_rows_that_have_one(method):
    rows = {"test": ["no"] * 900 + ["yes"] * 100 + [None] * 1000}
    model = KMeans(1, schema={"test": {"values": ["yes", "no"]}}, method=method, rho=1e4).fit(rows)
    assert model.cluster_centers_[0] == pytest.approx([0.1, 0.9], abs=0.002)


def test_a_fill_is_used_by_those_who_ask_for_it():
    schema = {"visits": {"min": 0, "max": 20, "fill": 0}}
    model = KMeans(1, schema=schema, rho=1e4).fit({"visits": [10, None] * 500})
    assert model.cluster_centers_.item() == pytest.approx(5, abs=0.01)
    assert model.transform([[None]]) == pytest.approx(model.transform([[0]]))


@pytest.mark.parametrize("how", ["split", "lloyd"])
def test_gaps_change_neither_the_shape_of_a_release_nor_its_price(how):
    def outline(receipt):
        kinds = {query["kind"] for query in receipt["queries"]}
        return (
            kinds,
            sorted(receipt),
            [receipt[key] for key in ("guarantee", "parameters", "schema")],
        )

    whole, gappy = (fitted(how, rows, **AT_ONE) for rows in (COMPLETE, with_gaps(1 / 3)))
    assert outline(whole.receipt_) == outline(gappy.receipt_)
    if how == "lloyd":
        assert whole.receipt_["queries"] == gappy.receipt_["queries"]


def test_an_incomplete_row_is_placed_by_the_values_that_it_has(tmp_path):
    rows = with_gaps(1 / 2)
    model = fitted("split", rows, rho=1e4)
    squares = np.nansum((rows[:, None] - model.cluster_centers_) ** 2, axis=2)
    assert model.transform(rows) ** 2 == pytest.approx(squares, abs=1e-6)
    assert model.score(rows) == pytest.approx(-squares.min(axis=1).sum())
    assert np.bincount(model.predict(rows)).tolist() == model.cluster_sizes_.tolist()
    # At the midpoint, the three gaps would outweigh the one value.
    lone = pd.DataFrame([[np.nan, np.nan, 56, np.nan]] * 20, columns=list("abcd"))
    lone.to_csv(tmp_path / "rows.csv", index=False)
    run("assign", model.save(tmp_path / "out"), tmp_path / "rows.csv", "--out", tmp_path / "l.csv")
    nearest = model.cluster_centers_[:, 2].argmax()
    assert {*model.predict(lone), *pd.read_csv(tmp_path / "l.csv").cluster} == {nearest}


def test_predict_refuses_a_column_that_it_cannot_read():
    with pytest.raises(InputError, match="be read"):
        fitted("split", COMPLETE, rho=1).predict([[1, 2, 3, "many"]] * 20)


@pytest.mark.parametrize("method", ["split", "lloyd"])
@pytest.mark.parametrize("declared", ["", ', missing = [""]'])
def test_a_column_that_a_cluster_lacks_is_shown_as_missing(tmp_path, method, declared):
    child, random = np.arange(10_000) < 1500, np.random.default_rng(0)
    income = np.where(child, np.nan, random.normal(4e4, 4e3, len(child)))
    table = pd.DataFrame({"age": random.normal(np.where(child, 6, 60), 2), "income": income})
    table.to_csv(tmp_path / "t.csv", index=False)
    schema = f"age = {{min = -9, max = 99}}\nincome = {{min = 0, max = 1e6{declared}}}"
    (tmp_path / "t.toml").write_text(f"[columns]\n{schema}")
    budget = ["--epsilon", 1, "--delta", 1e-6, "--insecure-seed", 1, "--method", method]
    given = [tmp_path / "t.csv", "--schema", tmp_path / "t.toml", "-k", 2, *budget]
    said = run("kmeans", *given, "--out", tmp_path / "out").stdout
    centers = pd.read_csv(tmp_path / "out" / "centers.csv")
    children = centers.age.argmin()
    receipt = json.loads((tmp_path / "out" / "receipt.json").read_text())
    assert receipt["parameters"]["mostly_missing"] == [
        ["income"] * int(i == children) for i in (0, 1)
    ]
    assert centers.income.isna().tolist() == [i == children for i in (0, 1)]
    assert centers.income.max() == pytest.approx(4e4, rel=0.1)
    assert said.count("mostly missing") == 1
    page = text_of((tmp_path / "out" / "report.html").read_bytes())
    assert f"income in cluster {children}" in page
    model = KMeans.load(tmp_path / "out")
    assert np.array_equal(np.isnan(model.cluster_centers_), centers.isna())
    # A child who has an income is still placed with the children.
    table.loc[0, "income"] = 100
    table.to_csv(tmp_path / "t.csv", index=False)
    run("assign", tmp_path / "out", tmp_path / "t.csv", "--out", tmp_path / "labels.csv")
    labels = pd.read_csv(tmp_path / "labels.csv").cluster
    assert np.array_equal(labels == children, child)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(table), labels)


def test_a_lone_column_that_every_cluster_lacks_is_saved_and_loaded(tmp_path):
    rows = {"x": [1] + [None] * 5000}
    schema = {"x": {"min": 0, "max": 10, "missing": [""]}}
    model = KMeans.load(KMeans(1, schema=schema, **AT_ONE).fit(rows).save(tmp_path / "out"))
    assert np.isnan(model.cluster_centers_).all()
    assert model.transform([[7]]).item() == pytest.approx(2)


@pytest.mark.parametrize("method", ["split", "lloyd"])
@pytest.mark.parametrize("given_as", [np.array, lambda c: pd.DataFrame(c, columns=list("abcd"))])
def test_released_centres_with_a_gap_can_start_the_next_fit(method, given_as):
    rows = pd.DataFrame(with_gaps(1), columns=list("abcd"))
    terms = {"bounds": (0, 100), "method": method, **AT_ONE}
    first = KMeans(2, **terms).fit(rows).cluster_centers_
    assert np.isnan(first).sum() == 1
    second = KMeans(2, init=given_as(first), **terms).fit(rows)
    assert second.cluster_centers_ == pytest.approx(first, abs=4, nan_ok=True)
    assert np.isfinite(second.receipt_["parameters"]["init"]).all()


@pytest.mark.parametrize(("chance", "is_missing"), [(1e-6, False), (1e-9, True)])
def test_only_a_count_that_noise_hardly_ever_gives_shows_a_column_as_missing(chance, is_missing):
    """One cluster and one column is the worst case. Its count of gaps is this far into the tail."""
    gaps, one = Gaps(Region(np.array([100]))), np.ones((1, 1))
    gaps.shares(norm.isf(chance) * one, one, counts=np.ones(1), sigma=1)
    assert gaps.published.item() == is_missing


def test_noise_alone_empties_no_centre():
    """With the evidence that suffices within a run, two of these would have a NaN."""
    models = (KMeans(1, bounds=(0, 1), rho=0.02, insecure_seed=s) for s in range(40))
    assert np.isfinite([model.fit([[0.5]]).cluster_centers_ for model in models]).all()
