"""Ways in which private k-means has gone wrong in other libraries, each with a small input."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from epsilean import BudgetExceeded, KMeans, Ledger
from epsilean.vault import loading, samplers
from epsilean.vault.curator import Curator
from epsilean.vault.engines.chunks import ChunkEngine
from epsilean.vault.totals.fast import encode as kernel

from support.clusters import blobs, plain_lloyd

ROWS, CENTERS = blobs(900, 2, 3)
methods = pytest.mark.parametrize("method", ["split", "lloyd"])
relations = pytest.mark.parametrize("neighbors", ["add-remove", "replace"])


def private(k=3, **options):
    return KMeans(k, **{"bounds": (-1, 1), "rho": 1, **options})


def centers(rows, k=3, **options):
    return private(k, insecure_seed=0, **options).fit(rows).cluster_centers_


@pytest.fixture
def ledger(tmp_path):
    return Ledger.create(tmp_path / "budget.db", rho=0.5)


@pytest.fixture
def draws(monkeypatch):
    """Record the σ² and the number of each batch of noise that is really drawn."""
    record, sample = [], samplers.discrete_gaussian

    def recording(source, sigma_squared, size):
        record.append((sigma_squared, size))
        return sample(source, sigma_squared, size)

    monkeypatch.setattr(samplers, "discrete_gaussian", recording)
    return record


@pytest.mark.theorem("curator_isZCDP")
@methods
@relations
@pytest.mark.parametrize("width", [1, 10, 50])
def test_the_noise_drawn_costs_no_more_than_the_charge(draws, method, neighbors, width):
    model = private(rho=0.3, method=method, neighbors=neighbors, n_iter=3)
    receipt, spent = model.fit(blobs(300, width)[0]).receipt_, Fraction(0)
    for query, (sigma_squared, _) in zip(receipt["queries"], draws, strict=True):
        replaced, power = {"cluster_counts": (2, 2), "second_moment": (2, 4)}.get(
            query["kind"], (4, 2)
        )
        terms = replaced if neighbors == "replace" else 1
        sensitivity_squared = terms * int(query["bound"]) ** power
        spent += sensitivity_squared / (2 * sigma_squared)
    assert Fraction("0.2999") < spent <= Fraction("0.3")
    costs = sum(Fraction(query["cost"]) for query in receipt["queries"])
    assert costs + Fraction(receipt["unspent"]) == Fraction("0.3")


def test_every_sum_and_count_is_noised_even_of_an_empty_cluster(draws):
    model = private(5, method="lloyd", n_iter=2, insecure_seed=0).fit(np.zeros((10, 2)))
    assert [size for _, size in draws] == [5, 20, 5, 20]
    assert (model.cluster_centers_ != 0).all()


@methods
def test_a_far_row_is_no_different_from_one_on_the_boundary(method):
    ball = {"bounds": None, "radius": 1, "method": method}
    far, edge, inside = (centers([*ROWS[:20], [x, 0]], **ball) for x in (1e6, 1, 0.5))
    assert np.array_equal(far, edge)
    assert not np.array_equal(far, inside)


@methods
def test_the_order_of_huge_rows_has_no_effect(method):
    rng = np.random.default_rng(0)
    rows = 2.0**52 + rng.integers(0, 1000, (1000, 1))
    options = {"bounds": (2**52, 2**52 + 1000), "method": method}
    assert np.array_equal(centers(rows, **options), centers(rng.permutation(rows), **options))


@pytest.mark.parametrize("value", [0.0, 1.0])
def test_outputs_lie_on_one_grid_whatever_the_input(value):
    options = {"method": "lloyd", "n_iter": 1, "neighbors": "replace", "bounds": (-4, 4), "rho": 50}
    steps = private(1, **options).fit([[value]]).cluster_centers_ * 2**14 / 4
    assert steps == np.rint(steps)


@methods
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("bad", [np.nan, None, "n/a", np.ma.masked, np.inf, 1e308])
def test_one_bad_value_is_repaired_by_the_rule_and_in_silence(method, bad):
    rows = ROWS[:10].tolist()
    if bad is np.ma.masked:
        table = np.ma.masked_equal([*rows, [7, 0.5]], 7)
    else:
        table = np.array([*rows, [bad, 0.5]], dtype=float if isinstance(bad, float) else object)
    clamped = isinstance(bad, float) and bad > 1
    for neighbors in ("add-remove", "replace"):
        options = {"method": method, "neighbors": neighbors}
        repaired = [*rows, [1 if clamped else np.nan, 0.5]]
        assert np.array_equal(centers(table, **options), centers(repaired, **options))


def test_damaged_rows_have_no_say_in_how_the_others_are_read(monkeypatch):
    read, encode = [], kernel.encode

    def recording(lattice, rows, **rest):
        points, clamped = encode(lattice, rows, **rest)
        read.append(points[: len(ROWS)].copy())
        return points, clamped

    monkeypatch.setattr(kernel, "encode", recording)
    rows = ROWS.astype(np.float32)
    centers(rows)
    centers(np.concatenate([rows, np.full_like(rows, np.nan)]))
    assert np.array_equal(*read)


@methods
@relations
@pytest.mark.parametrize("rows", [ROWS[:0], ROWS[:2], np.ones((50, 2))], ids=["0", "2", "same"])
@pytest.mark.parametrize("rho", [1e-12, 0.1, 1e11])
def test_a_degenerate_table_gets_the_usual_release_and_charge(
    tmp_path, method, neighbors, rows, rho
):
    ledger = Ledger.create(tmp_path / "budget.db", rho=1e12, neighbors=neighbors)
    model = private(4, rho=rho, method=method, ledger=ledger).fit(rows)
    assert (model.cluster_centers_.shape, model.cluster_sizes_.shape) == ((4, 2), (4,))
    assert (np.abs(model.cluster_centers_) <= 1).all()
    assert ledger.remaining == 10**12 - Fraction(str(rho))


@methods
@relations
def test_with_a_public_start_and_a_vast_budget_it_is_plain_lloyd(method, neighbors):
    start = CENTERS + 0.1
    found = centers(ROWS, init=start, rho=1e6, method=method, neighbors=neighbors)
    assert np.abs(found - plain_lloyd(ROWS, start, 5)).max() < 1e-4


def test_sizes_miss_their_error_bars_no_more_often_than_stated(tmp_path):
    """Over 10 of 200 miss with chance under 1e-6. With twice the noise, about 17 would."""
    model = private(200, rho=0.1, insecure_seed=0).fit(ROWS)
    bar = np.loadtxt(model.save(tmp_path / "out") / "sizes.csv", delimiter=",", skiprows=1)[0, 2]
    (counts,) = model.receipt_["queries"][-1:]
    assert bar == np.ceil(np.sqrt(2 * float(Fraction(counts["sigma_squared"])) * np.log(40)))
    truth = np.bincount(model.predict(ROWS), minlength=200)
    assert (np.abs(model.cluster_sizes_ - truth) >= bar).sum() <= 10


def test_each_load_of_a_pickle_draws_fresh_noise():
    pickled = pickle.dumps(private().fit(ROWS))
    first, second = (pickle.loads(pickled).fit(ROWS).cluster_centers_ for _ in range(2))
    assert not np.array_equal(first, second)
    assert not any(word in pickled for word in (b"random", b"ByteSource", b"Curator"))


@methods
@pytest.mark.filterwarnings("ignore:Much of the data")
def test_a_fitted_model_holds_nothing_but_the_release(method, monkeypatch):
    """Given the same noisy answers, tables with other rows, counts and repairs pickle alike."""
    answers, ask = [], Curator.ask

    def recording(curator, *queries):
        answers.append(ask(curator, *queries))
        return copy.deepcopy(answers[-1])

    def replaying(curator, *queries):
        ask(curator, *queries)
        return answers.pop(0)

    monkeypatch.setattr(Curator, "ask", recording)
    first = private(method=method, insecure_seed=0).fit(ROWS)
    monkeypatch.setattr(Curator, "ask", replaying)
    second = private(method=method, insecure_seed=0).fit(np.array([[0.25, 9], [np.nan, 1]]))
    assert pickle.dumps(first) == pickle.dumps(second)
    fitted = {name for name in vars(first) if name.endswith("_")}
    assert fitted == {"cluster_centers_", "cluster_sizes_", "n_features_in_", "receipt_"}


def test_a_seeded_release_is_marked_as_not_private():
    assert private(insecure_seed=0).fit(ROWS).receipt_["private"] is False
    assert private().fit(ROWS).receipt_["private"] is True


def test_too_large_a_request_is_refused_before_any_row_is_read(ledger, monkeypatch):
    monkeypatch.setattr(loading, "encode_rows", lambda *_, **__: pytest.fail("rows were read"))
    with pytest.raises(BudgetExceeded):
        private(rho=0.6, ledger=ledger).fit(ROWS)
    assert ledger.remaining == Fraction(1, 2)


def test_of_two_threads_that_cannot_both_be_paid_exactly_one_succeeds(ledger):
    with ThreadPoolExecutor(2) as pool:
        fits = [pool.submit(private(rho=0.3, ledger=ledger).fit, ROWS) for _ in range(2)]
    assert {type(fit.exception()) for fit in fits} == {type(None), BudgetExceeded}
    assert ledger.remaining == Fraction(1, 5)


def test_a_failure_in_the_middle_of_a_fit_is_not_refunded(ledger, monkeypatch):
    monkeypatch.setattr(ChunkEngine, "totals", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        private(rho=0.3, ledger=ledger).fit(ROWS)
    assert ledger.remaining == Fraction(1, 5)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_grid_search_of_seven_fits_is_charged_seven_times(ledger, n_jobs):
    model = clone(private(rho=0.05, ledger=ledger))
    GridSearchCV(model, {"n_clusters": [2, 3]}, cv=3, n_jobs=n_jobs, error_score="raise").fit(ROWS)
    assert len(ledger.entries()) == 7
    assert ledger.remaining == Fraction(3, 20)
