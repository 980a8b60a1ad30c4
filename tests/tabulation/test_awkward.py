"""Rare values, odd groups and empty groups. Each case is tried with a few fixed seeds."""

import numpy as np
import pandas as pd
import pytest

from epsilean import tabulate

from support.pages import text_of

pytestmark = pytest.mark.slow

ROWS, SEEDS = 20_000, range(4)
LOOSE, FLAG = {"min": 0, "max": 1e9}, {"min": 0, "max": 1, "integer": True}


def releases(columns, estimate, x=LOOSE, groups=20, **terms):
    schema = {"g": {"values": list(range(groups))}, "x": x, "w": LOOSE}
    terms = {"epsilon": 1, "delta": 1e-6, "by": ["g"] if "g" in columns else None} | terms
    frame = pd.DataFrame(columns)
    return [
        tabulate(frame, schema=schema, estimates=[estimate], insecure_seed=seed, **terms)
        for seed in SEEDS
    ]


def held(made, truth):
    """Return the last group's values and widths, after checking its margins."""
    last = pd.DataFrame([each.table.iloc[-1] for each in made])
    assert ((last.low <= truth) & (truth <= last.high)).all(), last
    return last.value, last.high - last.low


@pytest.mark.parametrize("estimate", ["sum:x", "mean:x"])
@pytest.mark.parametrize(("bounds", "size"), [(FLAG, 1), (LOOSE, 700)])
@pytest.mark.parametrize("run", [1, 4])
def test_a_rare_trait_of_persons_is_not_clipped_away(estimate, bounds, size, run):
    """Each person has four rows, and `run` of them have the trait, or none."""
    x = size * (np.arange(ROWS) % (100 * run) < run)
    truth = x.sum() if estimate == "sum:x" else x.mean()
    made = releases({"x": x, "id": np.arange(ROWS) // 4}, estimate, bounds, person="id", epsilon=3)
    values, _ = held(made, truth)
    assert np.median(abs(values - truth)) < 0.5 * truth


@pytest.mark.parametrize("terms", [{"person": "id"}, {"weight": "w"}])
def test_a_trait_too_rare_to_be_seen_is_within_its_margin(terms):
    columns = {"x": 1 * (np.arange(ROWS) % 500 == 0), "id": np.arange(ROWS) // 2, "w": 1}
    held(releases(columns, "sum:x", FLAG, **terms), 40)
    held(releases(columns, "sum:x", LOOSE, **terms), 40)


def with_odd_group(size):
    return np.append(np.arange(ROWS) % 19, np.full(size, 19))


def is_marked(made):
    return "†" in text_of(made.files(pytest.fail)["report.html"])


@pytest.mark.parametrize("estimate", ["sum:x", "mean:x"])
@pytest.mark.parametrize("person", [None, "id"])
@pytest.mark.parametrize("scale", [7, 12, 13])
def test_a_small_group_with_other_values_is_within_its_margin(estimate, person, scale):
    random = np.random.default_rng(0)
    odd = random.lognormal(scale, 0.3, 100)
    x = np.append(random.lognormal(10, 0.5, ROWS), odd)
    columns = {"g": with_odd_group(100), "x": x, "id": np.arange(len(x))}
    made = releases(columns, estimate, person=person)
    if estimate == "mean:x" and person:  # clipping may leave too little of the group for a figure
        made = [each for each in made if each.table.value.notna().iloc[-1]]
    for each in made:
        held([each], odd.sum() if estimate == "sum:x" else odd.mean())


def test_a_small_group_of_large_weights_is_within_a_marked_margin():
    weights = np.append(np.random.default_rng(0).uniform(5, 15, ROWS), np.full(100, 200))
    made = releases({"g": with_odd_group(100), "w": weights}, "count", weight="w")
    held(made, 20_000)
    assert any(map(is_marked, made))
    # The other groups are not given the loss of 10,000 or more that this one is.
    assert np.median([(each.table.high - each.table.low)[:19] for each in made]) < 10_000
    x = np.append(np.arange(ROWS) % 100, np.arange(100, 200))
    held(releases({"g": with_odd_group(100), "w": weights, "x": x}, "mean:x", weight="w"), 149.5)


@pytest.mark.parametrize(("weight", "scale"), [(50, 12), (200, 7)])
def test_a_small_group_of_large_weights_and_odd_values_is_within_a_listed_margin(weight, scale):
    random = np.random.default_rng(0)
    odd = random.lognormal(scale, 0.3, 100)
    columns = {
        "g": with_odd_group(100),
        "w": np.append(random.uniform(5, 15, ROWS), np.full(100, weight)),
        "x": np.append(random.lognormal(10, 0.5, ROWS), odd),
    }
    made = releases(columns, "sum:x", weight="w")
    held(made, weight * odd.sum())
    assert [each.receipt["parameters"]["estimated_margins"] for each in made] == [[19]] * 4


def test_a_small_group_of_active_persons_is_within_its_margin():
    ids = np.append(np.arange(ROWS), ROWS + np.arange(2_000) // 10)
    held(releases({"g": with_odd_group(2_000), "id": ids}, "count", person="id"), 2_000)


@pytest.mark.parametrize("delta", [None, 1e-6])
@pytest.mark.parametrize("estimate", ["mean:x", "median:x"])
def test_empty_groups_have_no_figure(estimate, delta):
    """Four releases show 0.2 such figures on average, and over 3 with chance below 1e-4."""
    columns = {"g": np.arange(ROWS) % 10, "x": np.random.default_rng(0).lognormal(10, 0.5, ROWS)}
    made = releases(columns, estimate, groups=1_000, delta=delta)
    shown = np.array([each.table.value.notna() for each in made])
    assert shown[:, :10].all()
    assert shown[:, 10:].sum() <= 3


@pytest.mark.parametrize("person", [None, "id"])
@pytest.mark.parametrize("value", [0, 5, 5.37])
def test_loose_bounds_do_not_move_the_mean_of_a_constant(value, person):
    columns = {"x": np.full(5_000, value), "id": np.arange(5_000) // 2}
    values, _ = held(releases(columns, "mean:x", person=person), value)
    assert np.allclose(values, value, atol=0.1)


def test_loose_bounds_do_not_swamp_a_column_of_nearly_all_zeros():
    x = np.zeros(ROWS)
    x[::250] = np.random.default_rng(0).lognormal(9, 0.5, 80)
    values, _ = held(releases({"x": x}, "sum:x"), x.sum())
    assert np.median(abs(values - x.sum())) < 0.5 * x.sum()
