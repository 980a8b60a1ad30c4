"""The adaptive method, from the user's side."""

import io
import pickle
import warnings
from datetime import date
from fractions import Fraction
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from epsilean import InputError, Ledger, synthesize
from epsilean.algorithms.synthesis.adaptive import analyst, drawing
from epsilean.algorithms.synthesis.adaptive.relations import pair_shares
from epsilean.synthesis.report.profile import Profile
from epsilean.tables.schema import load_schema

pytestmark = pytest.mark.slow

COLUMNS = {
    "age": {"min": 0, "max": 89, "integer": True},
    "status": {"values": ["child", "single", "married"]},
    "pay": {"min": -1e9, "max": 1e12, "missing": ["N"]},
    "town": {"values": list(range(300))},
    "coast": {"values": ["no", "yes"]},
}
RULES = [
    {"age": {"below": 15}, "status": ["single", "married"]},
    {"age": {"min": 15}, "status": "child"},
    {"age": {"below": 15}, "pay": {"min": -1e9}},
]
GAUSSIAN = {"epsilon": 1, "delta": 1e-6}


def make_people(n):
    generator = np.random.default_rng(0)
    age, town = generator.integers(0, 90, n), generator.integers(0, 6, n)
    married = generator.random(n) < age / 100
    pay = np.exp(generator.normal(10 + married, 0.7)) * (generator.random(n) > 0.2)
    return pd.DataFrame(
        {
            "age": age,
            "status": np.where(age < 15, "child", np.where(married, "married", "single")),
            "pay": np.where(age < 15, "N", pay.round(2).astype(str)),
            "town": town,
            "coast": np.where(town < 2, "yes", "no"),
        }
    )


PEOPLE = make_people(20_000)
PAY = pd.to_numeric(PEOPLE["pay"], errors="coerce")


def release(data=PEOPLE, schema=COLUMNS, **arguments):
    seed = {} if "ledger" in arguments else {"insecure_seed": 0}
    return synthesize(data, schema=schema, **seed, **arguments)


def variation(real, made, columns):
    one, other = (frame.value_counts(list(columns), normalize=True) for frame in (real, made))
    return one.sub(other, fill_value=0).abs().sum() / 2


@pytest.fixture(scope="module")
def whole():
    return release(schema={"columns": COLUMNS, "impossible": RULES}, **GAUSSIAN)


def test_without_queries_every_column_is_released_with_its_relations(whole):
    assert whole.receipt["method"] == "adaptive"
    assert list(whole.table) == list(COLUMNS)
    assert abs(len(whole.table) - len(PEOPLE)) < 200
    real, made = (frame.assign(age=frame["age"] // 10) for frame in (PEOPLE, whole.table))
    for pair in combinations(["age", "status", "town", "coast"], 2):
        assert variation(real, made, pair) < 0.04
    ratio = whole.table.groupby("status")["pay"].median()
    assert 2 < ratio["married"] / ratio["single"] < 3.5


def test_loose_bounds_keep_the_mean_the_median_and_the_spike(whole):
    made = whole.table["pay"].dropna()
    assert made.mean() == pytest.approx(PAY.mean(), rel=0.05)
    assert made.median() == pytest.approx(PAY.median(), rel=0.05)
    assert (made == 0).mean() == pytest.approx(0.2, abs=0.02)
    assert made.nunique() > 2_000
    assert made.between(0, 1e6).all()


def test_unused_codes_stay_unused(whole):
    assert (whole.table["town"] < 6).mean() > 0.99


def test_every_row_obeys_the_impossible_rules(whole):
    table = whole.table
    assert ((table["age"] < 15) == (table["status"] == "child")).all()
    assert table["pay"][table["age"] < 15].isna().all()


def test_measurements_name_bins_whose_true_counts_are_within_the_error_bars(whole):
    schema, within = load_schema(COLUMNS), []
    values = [
        pd.Index(column.values).get_indexer(PEOPLE[column.name].astype(str))
        if hasattr(column, "values")
        else pd.to_numeric(PEOPLE[column.name], errors="coerce").to_numpy()
        for column in schema.columns
    ]
    measured = pickle.loads(pickle.dumps(whole))._basis.measured
    for table in (table for table in measured if set(table.names) <= set(COLUMNS)):
        cells = []
        for column, bins in zip(table.columns, table.bins, strict=True):
            own = values[column]
            inside = np.array(
                [
                    np.isin(own, one.categories)
                    | (np.isnan(own) & (0 in one.reasons))
                    | (one.low is not None and (one.low <= own) & (own <= one.high))
                    for one in bins
                ]
            )
            assert (inside.sum(axis=0) == 1).all()
            assert len({one.label for one in bins}) == len(bins)
            cells.append(inside.argmax(axis=0))
        exact = np.zeros(table.counts.shape)
        np.add.at(exact, tuple(cells), 1)
        within += (np.abs(table.counts - exact) < table.error_bar).ravel().tolist()
    assert 0.95 < np.mean(within) < 1


@pytest.mark.parametrize(
    "terms",
    [
        {"epsilon": 2},
        {"epsilon": 4, "neighbors": "replace"},
        {"rho": 0.3, "neighbors": "replace", "rows_per_person": 2},
    ],
    ids=["pure", "pure, replacing", "groups"],
)
def test_every_kind_of_budget_is_spent_whole_and_well(terms):
    made = release(columns=["status", "town", "coast"], **terms)
    assert variation(PEOPLE, made.table, ["town", "coast"]) < 0.04
    spent = sum(float(Fraction(query["cost"])) for query in made.receipt["queries"])
    assert spent == pytest.approx(terms.get("epsilon") or terms["rho"], rel=1e-4)


def test_a_queried_marginal_is_favored():
    generator = np.random.default_rng(0)
    data = pd.DataFrame(generator.integers(0, 3, (20_000, 8)), columns=list("abcdefgh"))
    # No three of these four columns are related, so only their own table shows it.
    data["d"] = (data["a"] + data["b"] + data["c"]) % 3
    schema = {name: {"values": [0, 1, 2]} for name in data}
    queries = {"marginals": [list("abcd")]}
    plain = release(data, schema, **GAUSSIAN).table
    favored = release(data, schema, queries=queries, **GAUSSIAN).table
    assert variation(data, favored, "abcd") < 0.15 < 0.5 < variation(data, plain, "abcd")


def test_a_query_may_cut_a_column_that_has_no_bins():
    queries = {"queries": [{"pay": {"min": 33_333}, "status": "married"}]}
    made = release(columns=["pay", "status"], queries=queries, **GAUSSIAN)
    shares = [
        ((pay >= 33_333) & (frame["status"] == "married")).mean()
        for frame, pay in ((PEOPLE, PAY), (made.table, made.table["pay"]))
    ]
    assert shares[1] == pytest.approx(shares[0], abs=0.01)
    assert made.receipt["parameters"]["queries"]["queries"] == [
        {"pay": [{"min": 33_333}], "status": ["married"]}
    ]


def test_a_resolution_is_learned():
    generator = np.random.default_rng(0)
    data = pd.DataFrame({"years": generator.binomial(60, 0.6, 20_000)})
    data["heat"] = (generator.normal(370, 4, 20_000).round()) / 10
    made = release(data, {name: {"min": 0, "max": 1e6} for name in data}, rho=0.1).table
    assert (made["years"] % 1 == 0).mean() > 0.99
    assert (made["heat"] == made["heat"].round(1)).mean() > 0.99
    assert variation(data, made, ["heat"]) < 0.05


def test_a_narrow_range_inside_wide_bounds_is_found():
    generator = np.random.default_rng(0)
    places = np.where(np.arange(8000) % 3, -33.87, 52.37) + generator.normal(0, 0.02, 8000)
    data = pd.DataFrame({"lat": places, "time": 1.6e9 + generator.uniform(0, 5000, 8000)})
    made = release(data, {"lat": {"min": -90, "max": 90}, "time": {"min": 0, "max": 4e9}}, rho=0.05)
    assert made.table["lat"].between(52.3, 52.44).mean() == pytest.approx(1 / 3, abs=0.04)
    assert made.table["lat"].between(-33.94, -33.8).mean() == pytest.approx(2 / 3, abs=0.05)
    assert made.table["time"].between(1.6e9 - 500, 1.6e9 + 5500).mean() > 0.9


DAYS = {"min": "2010-01-01", "max": "2022-12-31"}
AMOUNTS = np.random.default_rng(0).lognormal(6, 0.7, 5000)


@pytest.mark.parametrize(
    ("values", "entry", "is_on_step"),
    [
        (AMOUNTS.round(2), {"min": 0, "max": 1e9}, lambda x: x == x.round(2)),
        ((4 * AMOUNTS).round() / 4, {"min": 0, "max": 1e4}, lambda x: x % 0.25 == 0),
        (AMOUNTS.round() * 50, {"min": 0, "max": 10**6, "integer": True}, lambda x: x % 50 == 0),
        (AMOUNTS, {"min": 0, "max": 1e4}, lambda x: x != x.round(2)),
        (pd.bdate_range("2011", "2021"), DAYS, lambda x: x.dt.day_of_week < 5),
        (pd.date_range("2011", "2021", freq="MS"), DAYS, lambda x: x.dt.day == 1),
        (pd.date_range("2011", "2021", freq="ME"), DAYS, lambda x: x.dt.is_month_end),
    ],
    ids=["cents", "quarters", "fifties", "none", "weekdays", "firsts", "lasts"],
)
def test_a_step_is_kept_and_none_is_made_up(values, entry, is_on_step):
    data = pd.DataFrame({"x": np.resize(values, 5000)})
    made = release(data, {"x": entry}, **GAUSSIAN).table["x"]
    assert is_on_step(made).mean() > 0.95
    assert abs(made.median() - data["x"].median()) < data["x"].std() / 5


def test_a_leak_is_emptied_a_clear_relation_is_restored_and_exact_counts_are_left_alone():
    def corrected(own, noise):
        shares = np.float32([[own, 1 - own], [1 - own, own]] * 2)
        pairs = pair_shares(shares, np.array([0, 2, 4]), [False, False], noise)[:2, 2:]
        assert pairs.sum(axis=0) == pytest.approx([0.5, 0.5])
        return pairs[0, 1]

    # The cell has own × (1 − own) of the rows, against a quarter under independence.
    assert corrected(0.998, 0.001) < 0.0002
    assert 0.145 < corrected(0.8, 0.002) < 0.155
    assert corrected(0.998, 1e-6) == pytest.approx(0.998 * 0.002, rel=0.01)


def test_a_faint_trend_along_ordered_columns_is_kept_where_it_would_pass_for_noise():
    places = np.linspace(-1, 1, 30)
    shares = np.float32(np.tile(1 + 0.6 * np.outer(places, [-1, 1]), (2, 1)) / 30)
    fitted = places @ shares[:30] @ shares[30:].T @ places / 2

    def kept(ordered):
        pairs = pair_shares(shares, np.array([0, 30, 60]), [ordered, ordered], 0.003)
        return places @ pairs[:30, 30:] @ places / fitted

    assert kept(False) < 0.3 < 0.85 < kept(True) < 1.1


def test_ordered_dates_are_in_order_and_keep_their_distributions():
    generator = np.random.default_rng(0)
    first = np.datetime64("2021-01-01") + generator.integers(0, 300, 10_000)
    data = pd.DataFrame(
        {"admitted": first, "discharged": first + generator.integers(0, 30, 10_000)}
    )
    year = {"min": date(2021, 1, 1), "max": date(2021, 12, 31)}
    schema = {"columns": dict.fromkeys(data, year), "ordered": [{"columns": list(data)}]}
    made = release(data, schema, epsilon=2, delta=1e-6).table
    assert (made["admitted"] <= made["discharged"]).all()
    assert (made.mean() - data.mean()).abs().max() < pd.Timedelta(days=5)
    stays = (made["discharged"] - made["admitted"]).dt.days
    assert stays.quantile([0.1, 0.5, 0.9]).tolist() == pytest.approx([3, 15, 26], abs=2)


def test_a_later_column_keeps_its_step_and_its_gap_is_reported():
    generator = np.random.default_rng(0)
    start = np.datetime64("2012-01") + generator.integers(0, 100, 8000)
    data = pd.DataFrame({"start": start, "end": start + generator.integers(0, 4, 8000)})
    schema = {"columns": dict.fromkeys(data, DAYS), "ordered": [{"columns": list(data)}]}
    made = release(data, schema, **GAUSSIAN)
    assert (made.table["end"].dt.day == 1).mean() > 0.95
    assert (made.table["end"] - made.table["start"]).dt.days.mean() == pytest.approx(46, abs=8)
    first = next(one for one in made._basis.measured if one.names == ("end minus start",))
    assert Profile(made._rows).distance(first, 8000) < 0.2


def test_rules_hold_at_their_very_edge_and_when_the_noise_is_huge():
    columns = {name: {"min": 0, "max": 1000, "missing": ["999"]} for name in "abc"}
    impossible = [
        {"a": {"below": 500.5}},
        {"b": "999"},
        {"a": "999"},
        {"c": "999", "b": {"min": 0}},
    ]
    schema = {"columns": columns, "impossible": impossible, "ordered": [{"columns": list("abc")}]}
    data = pd.DataFrame({"a": [500.5] * 500, "b": [500.5] * 500, "c": [501] * 500})
    for terms in ({"rho": 10}, {"epsilon": 1e-3}):
        made = release(data, schema, rows=200, **terms).table
        assert ((made["a"] >= 500.5) & (made["a"] <= made["b"]) & (made["b"] <= made["c"])).all()
        assert (made != 999).all(axis=None)


def test_the_fit_itself_avoids_what_the_rules_exclude(monkeypatch):
    masses = []

    def draw(model, binnings, domain, *rest):
        firsts = np.cumsum([0, *(binning.size for binning in binnings)])
        for cell in drawing.forbidden_cells(domain, binnings):
            parts = [model.shares[firsts[v.column] + np.flatnonzero(v.groups == 0)] for v in cell]
            masses.append(np.prod([part.sum(axis=0) for part in parts], axis=0).mean())
        return drawing.draw_rows(model, binnings, domain, *rest)

    monkeypatch.setattr(analyst, "draw_rows", draw)
    schema = {"columns": COLUMNS, "impossible": RULES}
    made = release(PEOPLE[:3000], schema, columns=["age", "status"], epsilon=0.3, delta=1e-6)
    # It must not do so by having no children.
    assert (made.table["age"] < 15).mean() == pytest.approx(1 / 6, abs=0.03)
    used = sum(masses)
    masses.clear()
    monkeypatch.setattr(analyst, "forbidden_cells", lambda *_: [])
    release(PEOPLE[:3000], schema, columns=["age", "status"], epsilon=0.3, delta=1e-6)
    assert used < 0.006 < 0.02 < sum(masses)


def test_rules_do_not_swell_the_group_that_they_mention(monkeypatch):
    """The mean is 0.005 too low, with a standard error of 0.003, so 1% of seeds would fail.

    Without the correction it is 0.02 too high.
    """
    monkeypatch.setattr(analyst, "_FITS", 2)
    data, schema = PEOPLE[:3000], {"columns": COLUMNS, "impossible": RULES}
    terms = {"columns": ["age", "status"], "epsilon": 0.3, "delta": 1e-6}
    tables = (synthesize(data, schema=schema, insecure_seed=s, **terms).table for s in range(48))
    children = np.mean([(table["age"] < 15).mean() for table in tables])
    assert children == pytest.approx((data["age"] < 15).mean(), abs=0.012)


@pytest.mark.parametrize("seed", range(4))
def test_noise_alone_does_not_make_millions_of_rows(seed):
    made = synthesize(
        {"x": ["a"]}, schema={"x": {"values": ["a", "b"]}}, epsilon=1e-6, insecure_seed=seed
    )
    assert made.table.num_rows <= 10_000


@pytest.mark.parametrize(
    ("data", "entry"),
    [
        ([], {"min": 0, "max": 1}),
        ([5.0], {"min": -1e100, "max": 1e100}),
        ([1e-30] * 50, {"min": 0, "max": 1e-25}),
        ([1.6e9 + 0.5] * 50, {"min": 1.6e9, "max": 1.6e9 + 1}),
        ([-3] * 50, {"min": -(10**15), "max": -1, "integer": True}),
        ([7] * 50, {"min": 0, "max": 1000, "bins": 4}),
    ],
)
@pytest.mark.parametrize("terms", [{"rho": 1e6}, {"epsilon": 1e-6}], ids=["exact", "noise"])
def test_odd_columns_give_rows_within_their_bounds(data, entry, terms):
    frame = pd.DataFrame({"x": np.array(data, float)})
    made = release(frame, {"x": entry}, rows=20, **terms).table["x"]
    assert made.between(entry["min"], entry["max"]).all()
    if data and "rho" in terms and len(data) > 1:
        assert made.median() == data[0]


@pytest.mark.parametrize(
    "queries", ["marginals:1", "thresholds", "points", {"queries": [{"age": 5}]}]
)
def test_it_is_the_default_for_any_queries_and_hides_the_number_of_rows(queries):
    receipt = release(PEOPLE[:500], columns=["age"], queries=queries, epsilon=1).receipt
    assert (receipt["method"], receipt["guarantee"]["neighbors"]) == ("adaptive", "add-remove")


@pytest.mark.parametrize("neighbors", ["add-remove", "replace"])
def test_missing_values_stay_missing_each_with_its_code(neighbors):
    child = np.arange(6000) < 480
    data = pd.DataFrame({"age": np.where(child, 8, 45), "pay": np.where(child, np.nan, 5e4)})
    data["hours"] = np.resize([40] * 16 + [-8] + [-9] * 3, 6000)
    data["smokes"] = np.resize([True, None, False, False, False], 6000)
    schema = {
        "age": {"min": 0, "max": 99, "integer": True, "missing": ["N"]},
        "pay": {"min": 0, "max": 1e5},
        "hours": {"min": 0, "max": 99, "integer": True, "missing": [-7, -8, -9]},
        "smokes": {"values": [False, True]},
    }
    made = release(data, schema, neighbors=neighbors, epsilon=2, delta=1e-6)
    table = made.table
    assert table.isna().mean().tolist() == pytest.approx([0, 0.08, 0.2, 0.2], rel=0.15)
    assert table["pay"][table["age"] < 15].isna().mean() > 0.9
    assert table["smokes"].mean() == pytest.approx(0.25, abs=0.02)
    hours = pd.read_csv(io.BytesIO(made.tables()["synthetic.csv"]))["hours"]
    counts = [(hours == code).sum() for code in (-7, -8, -9)]
    assert counts == pytest.approx([0, 300, 900], rel=0.2)
    complete = release(data.dropna(), schema, epsilon=1e-3, rows=50).table
    assert complete.notna().all(axis=None)
    assert complete.dtypes.equals(table.dtypes)


NO_ROW = [{"age": {"below": 15}}, {"age": {"min": 15}, "coast": "no"}, {"coast": "yes"}]
BACKWARDS = {"a": {"min": 5, "max": 9}, "b": {"min": 0, "max": 4}}
RULED = {"schema": {"columns": COLUMNS, "impossible": RULES}, "columns": ["age", "status"]}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"schema": {"columns": COLUMNS, "impossible": NO_ROW}}, "No row can meet"),
        ({"schema": {"columns": BACKWARDS, "ordered": [{"columns": ["a", "b"]}]}}, "No row can"),
        ({**RULED, "queries": "marginals:2", "method": "marginals"}, "cannot keep .* Drop"),
        ({**RULED, "queries": "points", "method": "net"}, "net method cannot keep"),
        ({"method": "marginals"}, "needs --queries"),
        ({"schema": {f"c{i}": {"values": [0]} for i in range(201)}}, "at most 200 columns"),
    ],
)
def test_a_refusal_charges_nothing(tmp_path, arguments, message):
    ledger = Ledger.create(tmp_path / "budget.db", rho=10, neighbors="replace")
    with pytest.raises(InputError, match=message):
        release(rho=1, ledger=ledger, **arguments)
    assert not ledger.entries()


@pytest.mark.parametrize(
    "how",
    [
        {"queries": "marginals:1", "method": "marginals"},
        {"queries": "thresholds", "rows": 50, "method": "net"},
    ],
)
def test_the_other_methods_warn_of_a_wide_bins_midpoint(how):
    schema = {"pay": {"min": 0, "max": 1e6, "bins": 20, "missing": ["N"]}}
    with pytest.warns(UserWarning, match=r'"pay" from 0 to 50,000 .* midpoint, 25,000.* mean'):
        release(PEOPLE[:5000], schema, epsilon=1, **how)
    with warnings.catch_warnings(action="error"):
        release(PEOPLE[:5000], {"age": COLUMNS["age"] | {"bins": 9}}, epsilon=1, **how)
