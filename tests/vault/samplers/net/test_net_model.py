"""The scores, the counts and the draws, against brute force and against the Lean model."""

from fractions import Fraction
from itertools import product
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from epsilean.core.net_members import histogram_at, net_size
from epsilean.core.statistics import NetScore
from epsilean.synthesis.workload import read_workload
from epsilean.tables.schema import load_schema
from epsilean.vault.samplers.fast.listing import find_on_level, tally_levels
from epsilean.vault.samplers.net import counting, listing, sample_net
from epsilean.vault.samplers.net.counting import CORRIDORS
from epsilean.vault.samplers.net.listing import Walk

from support.byte_streams import ScriptedBytes, streams
from support.nets import all_histograms, brute_scores, matrix_of
from support.oracle import lean_oracle

pytestmark = pytest.mark.slow

histograms = st.lists(st.integers(0, 6), min_size=1, max_size=5)
classes = st.sampled_from(["thresholds", "points"])


@pytest.fixture(scope="module")
def ask():
    with lean_oracle("NetOracle") as oracle:
        yield oracle


def in_lean(histogram, shape=None):
    shape = shape or (len(histogram),)
    codes = np.unravel_index(np.repeat(np.arange(len(histogram)), histogram), shape)
    return {"shape": list(shape), "rows": np.transpose(codes).tolist()}


def walked(matrix, histogram, size):
    """Return every candidate with its score, as the kernel meets them."""
    walk, found = Walk.over(np.array(matrix), np.array(histogram), size), []
    for rank in range(net_size(len(histogram), size)):
        candidate, errors, steps = walk.start(0)
        score = find_on_level(candidate, errors, steps, 62, 0, 0, rank)
        found.append([candidate.tolist(), score])
    return found


@pytest.mark.parametrize(("cells", "size"), [(1, 4), (2, 1), (3, 5), (6, 3)])
def test_ranks_list_the_net_in_lexicographic_order(cells, size):
    listed = [tuple(histogram_at(cells, size, rank)) for rank in range(net_size(cells, size))]
    assert listed == all_histograms(cells, size)


@pytest.mark.theorem("netScore_sensitivity")
@given(histograms, st.integers(1, 4), st.data())
def test_the_kernel_scores_listed_queries_as_lean_does(ask, histogram, size, data):
    row = st.lists(st.integers(0, 1), min_size=len(histogram), max_size=len(histogram))
    matrix = data.draw(st.lists(row, min_size=1, max_size=4))
    queries = {"listed": [np.flatnonzero(query).tolist() for query in matrix]}
    request = {"op": "scores", "queries": queries, "size": size, **in_lean(histogram)}
    assert walked(matrix, histogram, size) == ask(request)


@pytest.mark.theorem("netScore_sensitivity")
@pytest.mark.parametrize("width", [1, 2, 3])
def test_marginal_queries_are_scored_as_lean_does(ask, width):
    shape = (2, 3, 2)
    schema = load_schema({f"c{i}": {"values": list("abc"[:n])} for i, n in enumerate(shape)})
    workload = read_workload(f"marginals:{width}", schema)
    histogram = np.random.default_rng(width).integers(0, 5, 12)
    request = {"op": "scores", "queries": {"marginals": workload.marginals}, "size": 2}
    assert walked(workload.matrix(), histogram, 2) == ask(request | in_lean(histogram, shape))


@pytest.mark.theorem("netScore_sensitivity", "observation_2_4")
def test_replacing_a_row_moves_a_score_by_at_most_its_bound_and_can_reach_it():
    matrix, size = [[1, 0, 0], [0, 1, 0], [1, 1, 0]], 3
    scores = {h: np.array([s for _, s in walked(matrix, h, size)]) for h in all_histograms(3, 4)}
    neighbors = [(a, b) for a, b in product(scores, scores) if abs(np.subtract(a, b)).sum() == 2]
    largest = max(abs(scores[a] - scores[b]).max() for a, b in neighbors)
    assert largest == NetScore((3,), np.array(matrix), size).bound


@given(classes, histograms, st.integers(1, 6), st.integers(0, 3), st.integers(1, 5), st.data())
def test_a_stretch_tallies_its_levels(queries, histogram, size, shift, levels, data):
    scores = np.array(list(brute_scores(queries, histogram, size).values()))
    start = data.draw(st.integers(0, len(scores) - 1))
    stretch = scores[start : data.draw(st.integers(start + 1, len(scores)))] >> shift
    walk = Walk.over(matrix_of(queries, len(histogram)), np.array(histogram), size)
    counts = np.zeros(levels, dtype=np.int64)
    assert tally_levels(*walk.start(start), len(stretch), shift, counts) == stretch.min()
    expected = np.bincount(np.minimum(stretch - stretch.min(), levels - 1), minlength=levels)
    assert counts.tolist() == expected.tolist()


def test_scores_that_could_overflow_are_not_computed():
    with pytest.raises(ValueError, match="64 bits"):
        Walk.over(np.eye(2, dtype=int), np.array([2**33, 1]), 2**30)


@pytest.mark.theorem("thresholds_count_recurrence", "points_count_recurrence")
@given(classes, histograms, st.integers(1, 5), st.integers(0, 40))
@example("points", [0, 0, 0], 3, 0)
@example("points", [1, 1, 1], 2, 1)
@example("thresholds", [1] * 10, 3, 9)
@example("thresholds", [5], 3, 0)
def test_a_corridor_numbers_exactly_the_histograms_within_its_bound(queries, data, size, bound):
    corridor = CORRIDORS[queries](data, size, bound)
    members = [tuple(corridor.member(number)) for number in range(corridor.count())]
    scores = brute_scores(queries, data, size)
    assert members == [candidate for candidate in scores if scores[candidate] <= bound]


@pytest.mark.theorem("thresholds_count_recurrence", "points_count_recurrence")
@given(classes, st.lists(st.integers(0, 9), min_size=1, max_size=30), st.integers(1, 40), st.data())
def test_the_counts_are_those_of_the_lean_recurrence(ask, queries, histogram, size, data):
    bound = data.draw(st.integers(0, sum(histogram) * size // 3))
    request = {"op": f"{queries}_count", "size": size, "bound": bound, **in_lean(histogram)}
    assert CORRIDORS[queries](histogram, size, bound).count() == ask(request)


rates = st.builds(Fraction, st.integers(1, 3), st.integers(1, 20))


def same_draw(ask, request, queries, histogram, size, rate, stream):
    """Tell whether Lean, on the bytes that Python read, reads them all and draws the same."""
    source, score = ScriptedBytes(*stream), NetScore((len(histogram),), queries, size)
    drawn = sample_net(source, score, np.array(histogram), rate).tolist()
    terms = {"size": size, "rate": rate.as_integer_ratio(), "bytes": list(source.used)}
    return ask(request | terms | in_lean(histogram)) == [drawn, len(source.used)]


@pytest.mark.theorem("netCounting_law")
@given(classes, histograms, st.integers(1, 3), rates, st.none() | st.integers(-1, 3), streams)
def test_counting_draws_what_lean_draws(ask, queries, histogram, size, rate, early, stream):
    last = counting.last_knot(net_size(len(histogram), size), sum(histogram), rate)
    if early is not None:
        # A last knot near the best score makes the endless span, otherwise never seen, likely.
        last = max(0, min(brute_scores(queries, histogram, size).values()) + early)
    request = {"op": "counting", "queries": queries, "last": last}
    with patch.object(counting, "last_knot", return_value=last):
        assert same_draw(ask, request, queries, histogram, size, rate, stream)


@pytest.mark.theorem("netListing_law")
@given(
    classes, histograms, st.integers(1, 4), rates, st.integers(1, 30), st.integers(3, 6), streams
)
def test_listing_draws_what_lean_draws(ask, queries, histogram, size, rate, length, levels, stream):
    step = max(2**bits for bits in range(8) if not bits or 2**bits * rate <= 1)
    scores = np.array(list(brute_scores(queries, histogram, size).values()))
    groups, floors = [], []
    for start in range(0, len(scores), length):
        stretch = scores[start : start + length] // step
        groups += (len(floors) + np.minimum(stretch - stretch.min(), levels - 1)).tolist()
        floors += (step * (stretch.min() + np.arange(levels))).tolist()
    assert all(floors[group] <= score for group, score in zip(groups, scores, strict=True))
    request = {"op": "listing", "queries": queries, "groups": groups, "floors": floors}
    with patch.multiple(listing, MIN_STRETCH=length, LEVELS=levels):
        matrix = matrix_of(queries, len(histogram))
        assert same_draw(ask, request, matrix, histogram, size, rate, stream)
