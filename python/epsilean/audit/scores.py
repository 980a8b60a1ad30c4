"""Learns scores that may tell two inputs' outputs apart.

Nothing here is trusted. A poor score makes the audit weaker, and cannot make it wrong.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from epsilean.audit import buckets
from epsilean.core.arrays import FloatArray

# Takes a matrix with a line for each column, and returns a line or a matrix.
Reader = Callable[[FloatArray], FloatArray]

_BEST_FEATURES = 3
_COLUMNS_WITH_BITS = 6
_MOST_FOR_COVARIANCE = 400
_MOST_FOR_INTERACTIONS = 48
_MOST_POOLED_ENTRIES = 400_000
_LEAST_FOR_TREES = 2_000
_MOST_FOR_TREES = 150_000


@dataclass(frozen=True, eq=False)
class Score:
    name: str
    of: Reader


def learn_scores(names: Sequence[str], first: FloatArray, second: FloatArray) -> list[Score]:
    """Propose scores from a sample of each input's outputs."""
    columns = [Score(name, _line(position)) for position, name in enumerate(names)]
    ranked = _rank(columns, first, second)
    with_bits = dict.fromkeys(ranked[:_COLUMNS_WITH_BITS] + columns[:_COLUMNS_WITH_BITS])
    derived = [feature for column in with_bits for feature in _low_bits(column)]
    if len(columns) > 1:
        derived += _summaries() + _anywhere(first, second)
    features = ranked[:_BEST_FEATURES] + _rank(derived, first, second)[:_BEST_FEATURES]
    scores = features + [_by_bucket(feature, first, second) for feature in features]
    whole = _Values(lambda matrix: matrix, first, second)
    scores.append(whole.log_odds("the whole output"))
    if len(columns) == 1:
        return scores
    models = list(_models(first, second))
    if whole.are_few:
        return scores + [whole.tabulate(model) for model in models]
    leading = ranked[:_MOST_FOR_INTERACTIONS]
    scores += [*models, _by_pattern(leading[:12], first, second)]
    if first.shape[1] >= _LEAST_FOR_TREES:
        scores.append(_trees(leading + features[_BEST_FEATURES:] + models[:1], first, second))
    return scores


def _line(position: int) -> Reader:
    return lambda matrix: matrix[position]


def _rank(features: list[Score], first: FloatArray, second: FloatArray) -> list[Score]:
    """Order features by the clearest sign of a difference: overall, in a tail, or in one bucket."""

    def evidence(feature: Score) -> float:
        samples = feature.of(first), feature.of(second)
        edges = buckets.fine_edges(*samples)
        one, other = (buckets.histogram(edges, sample) for sample in samples)
        overall = buckets.excess_chi_squared(one, other) / np.sqrt(2 * len(one))
        gaps, totals = (
            np.r_[counts, np.cumsum(counts), np.cumsum(counts[::-1])]
            for counts in (one - other, one + other)
        )
        return float(max(overall, (np.abs(gaps) / np.sqrt(totals + 1)).max()))

    return sorted(features, key=evidence, reverse=True) if len(features) > 1 else features


def _significand(values: FloatArray) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    fraction, exponent = np.frexp(np.nan_to_num(values))
    return np.ldexp(np.abs(fraction), 53).astype(np.int64), exponent


def _lowest_bit(values: FloatArray) -> FloatArray:
    digits, exponent = _significand(values)
    return np.asarray(np.ldexp((digits & -digits).astype(np.float64), exponent - 53))


def _finest_bit(matrix: FloatArray) -> FloatArray:
    """Return each run's lowest set bit over all its entries, which float noise can leak through."""
    bits = _lowest_bit(matrix)
    return np.asarray(np.where(bits > 0, bits, np.inf).min(axis=0))


def _low_bits(column: Score) -> list[Score]:
    def last_bits(matrix: FloatArray) -> FloatArray:
        return (_significand(column.of(matrix))[0] & 15).astype(np.float64)

    def remainder(matrix: FloatArray, modulus: int) -> FloatArray:
        values = column.of(matrix)
        return np.asarray(values - modulus * np.floor(values / modulus))

    return [
        Score(f"the lowest set bit of {column.name}", lambda m: _lowest_bit(column.of(m))),
        Score(f"the last 4 bits of {column.name}", last_bits),
        Score(f"{column.name} mod 1", lambda matrix: remainder(matrix, 1)),
        Score(f"floor({column.name}) mod 120", lambda matrix: np.floor(remainder(matrix, 120))),
    ]


def _summaries() -> list[Score]:
    return [
        Score("the sum of the output", lambda matrix: np.nansum(matrix, axis=0)),
        Score("the output's sum of squares", lambda matrix: np.nansum(matrix**2, axis=0)),
        Score("the output's largest entry", lambda matrix: np.fmax.reduce(matrix)),
        Score("the output's smallest entry", lambda matrix: np.fmin.reduce(matrix)),
        Score("the lowest set bit in the output", _finest_bit),
    ]


def _anywhere(first: FloatArray, second: FloatArray) -> list[Score]:
    """Score entries wherever they stand, as the rows of a shuffled table need."""
    runs = max(_MOST_POOLED_ENTRIES // len(first), 1)
    one, other = (sample[:, :runs].ravel() for sample in (first, second))
    values, positions = np.unique(np.r_[one, other], return_inverse=True)
    here, there = (np.bincount(half, minlength=len(values)) for half in np.split(positions, 2))
    surprise = np.where(np.isnan(values), 0, (here - there) / np.sqrt(here + there))
    ratio = _ratio_by_bucket(buckets.even_edges(one, other, 24), one, other)

    def how_many(value: float) -> Score:
        return Score(f"how many entries equal {value:.6g}", lambda m: 1.0 * (m == value).sum(0))

    return [
        *(how_many(values[position]) for position in {surprise.argmin(), surprise.argmax()}),
        Score("the log odds from the entries in any order", lambda m: ratio(m).sum(axis=0)),
    ]


def _ratio_by_bucket(edges: FloatArray, first: FloatArray, second: FloatArray) -> Reader:
    ratios = buckets.log_ratios(buckets.histogram(edges, first), buckets.histogram(edges, second))
    return lambda values: ratios[buckets.bucket_of(edges, values)]


def _by_bucket(feature: Score, first: FloatArray, second: FloatArray) -> Score:
    samples = feature.of(first), feature.of(second)
    ratio = _ratio_by_bucket(buckets.fine_edges(*samples), *samples)
    return Score(f"the log odds from {feature.name}", lambda matrix: ratio(feature.of(matrix)))


def _fingerprints(matrix: FloatArray) -> NDArray[np.uint64]:
    mixed = np.zeros(matrix.shape[1], np.uint64)
    for line in matrix:
        mixed ^= np.where(np.isnan(line), np.nan, line).view(np.uint64)
        mixed ^= mixed >> np.uint64(32)
        mixed *= np.uint64(0x9E3779B97F4A7C15)
    return mixed


class _Values:
    """Every distinct value that a reader gave on the two samples."""

    def __init__(self, read: Reader, first: FloatArray, second: FloatArray) -> None:
        seen = np.concatenate([_fingerprints(read(first)), _fingerprints(read(second))])
        known, self._examples, self._seen = np.unique(seen, return_index=True, return_inverse=True)
        self._samples = first, second
        self.are_few = len(known) * 2_000 <= len(seen)

        def place(matrix: FloatArray) -> FloatArray:
            keys = _fingerprints(read(matrix))
            # Searching a long table is quicker in order.
            order = slice(None) if self.are_few else np.argsort(keys)
            found = np.empty(len(keys), np.intp)
            found[order] = np.minimum(np.searchsorted(known, keys[order]), len(known) - 1)
            return np.where(known[found] == keys, found, -1.0)

        self._place = _remembering(place)

    def _look_up(self, name: str, table: FloatArray) -> Score:
        """A value that was never seen scores 0."""
        padded = np.append(table, 0.0)
        return Score(name, lambda matrix: padded[self._place(matrix).astype(np.intp)])

    def log_odds(self, name: str) -> Score:
        first, second = (
            np.bincount(half, minlength=len(self._examples)).astype(np.float64)
            for half in np.split(self._seen, 2)
        )
        return self._look_up(f"the log odds from {name}", buckets.log_ratios(first, second))

    def tabulate(self, score: Score) -> Score:
        """Work a costly score out once for each value."""
        return self._look_up(score.name, score.of(np.hstack(self._samples)[:, self._examples]))


def _by_pattern(columns: list[Score], first: FloatArray, second: FloatArray) -> Score:
    edges = [buckets.even_edges(column.of(first), column.of(second), 4) for column in columns]

    def read(matrix: FloatArray) -> FloatArray:
        pairs = zip(edges, columns, strict=True)
        return np.array([buckets.bucket_of(cut, column.of(matrix)) for cut, column in pairs], float)

    return _Values(read, first, second).log_odds("the entries' quartiles")


def _placeholder(values: FloatArray) -> float:
    """Return a value such as False or -1 that stands out among many measured ones, or NaN."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(distinct) < 10 or counts.max() < 4 * np.partition(counts, -2)[-2] + 20:
        return np.nan
    return float(distinct[counts.argmax()])


def _standardizer(first: FloatArray, second: FloatArray) -> Reader:
    """Centre and scale each column, limit its outliers, and mark its NaNs and placeholders."""
    pooled = np.hstack([first[:, :50_000], second[:, :50_000]])
    missing = np.flatnonzero(np.isnan(pooled).any(axis=1))
    placeholders = np.array([[_placeholder(line)] for line in pooled])
    held = np.flatnonzero(~np.isnan(placeholders))
    pooled = np.where(pooled == placeholders, np.nan, np.clip(pooled, -1e150, 1e150))
    present = np.maximum((~np.isnan(pooled)).sum(axis=1), 1)
    ordered = np.nan_to_num(np.sort(pooled, axis=1))
    low, middle, high = (
        np.take_along_axis(ordered, (share * present).astype(int)[:, None], axis=1)
        for share in (0.01, 0.5, 0.99)
    )
    scale = np.where(high > low, (high - low) / 4, 1)

    def standardize(matrix: FloatArray) -> FloatArray:
        values = np.clip((matrix - middle) / scale, -12, 12)
        if not len(missing) and not len(held):
            return np.asarray(np.nan_to_num(values, copy=False))
        is_placeholder = matrix == placeholders
        values = np.where(is_placeholder | np.isnan(values), 0, values)
        return np.vstack([values, np.isnan(matrix[missing]), is_placeholder[held]])

    return standardize


def _remembering(read: Reader) -> Reader:
    """Let several scores of one batch share the work."""
    last: list[FloatArray] = []

    def remembered(matrix: FloatArray) -> FloatArray:
        if not last or last[0] is not matrix:
            last[:] = matrix, read(matrix)
        return last[1]

    return remembered


def _covariance(sample: FloatArray, ridge: float) -> FloatArray:
    return np.asarray(np.atleast_2d(np.cov(sample)) + ridge * np.eye(len(sample)))


def _directions(first: FloatArray, second: FloatArray) -> Iterator[FloatArray]:
    """Yield Fisher's direction, and one that leaves out the columns that barely move."""
    shift = first.mean(axis=1) - second.mean(axis=1)
    variance = first.var(axis=1) + second.var(axis=1) + 1e-12
    if len(first) <= min(_MOST_FOR_COVARIANCE, first.shape[1] // 4):
        # So small a ridge lets it find entries whose noise cancels.
        yield np.linalg.solve(_covariance(first, 1e-10) + _covariance(second, 1e-10), shift)
    else:
        yield shift / variance
    clear = shift**2 * first.shape[1] / variance > 2 * np.log(len(first)) + 1
    yield np.where(clear, shift / variance, 0)


def _linear(name: str, read: Reader, weights: FloatArray) -> Score:
    return Score(name, lambda matrix: weights @ read(matrix))


def _models(first: FloatArray, second: FloatArray) -> Iterator[Score]:
    standardize = _remembering(_standardizer(first, second))
    one, other = standardize(first), standardize(second)
    for weights in _directions(one, other):
        yield _linear("a weighted sum of the output", standardize, weights)
    if len(one) <= min(_MOST_FOR_INTERACTIONS, one.shape[1] // 10):
        yield _quadratic(standardize, one, other)

    count = int(np.clip(first.shape[1] ** 0.25, 4, 24))
    ratios = [
        _ratio_by_bucket(buckets.even_edges(*lines, count), *lines)
        for lines in zip(first, second, strict=True)
    ]

    def each_ratio(matrix: FloatArray) -> FloatArray:
        return np.array([ratio(line) for ratio, line in zip(ratios, matrix, strict=True)])

    yield _linear("the sum of the entries' log odds", each_ratio, np.ones(len(ratios)))


def _quadratic(standardize: Reader, first: FloatArray, second: FloatArray) -> Score:
    """Score by the likelihood ratio of two fitted Gaussians."""
    fits = [
        (sample.mean(axis=1, keepdims=True), np.linalg.inv(_covariance(sample, 1e-8)))
        for sample in (first, second)
    ]

    def score(matrix: FloatArray) -> FloatArray:
        values = standardize(matrix)
        near, far = (((values - m) * (precision @ (values - m))).sum(0) for m, precision in fits)
        return np.asarray(far - near)

    return Score("a quadratic form of the output", score)


def _trees(features: list[Score], first: FloatArray, second: FloatArray) -> Score:
    from sklearn.ensemble import HistGradientBoostingClassifier

    def read(matrix: FloatArray) -> FloatArray:
        lines = np.array([feature.of(matrix) for feature in features])
        return np.asarray(np.nan_to_num(np.clip(lines, -1e300, 1e300), nan=-2e300).T)

    size = min(first.shape[1], _MOST_FOR_TREES)
    model = HistGradientBoostingClassifier(
        learning_rate=0.3,
        max_iter=24,
        max_leaf_nodes=16,
        min_samples_leaf=max(20, size // 200),
        early_stopping=False,
        random_state=0,
    )
    # Its threads spin while they wait, which is very slow beside other work.
    with threadpool_limits(1, "openmp"):
        model.fit(read(np.hstack([first[:, :size], second[:, :size]])), np.repeat([1, 0], size))

    def score(matrix: FloatArray) -> FloatArray:
        with threadpool_limits(1, "openmp"):
            return np.asarray(model.decision_function(read(matrix)))

    return Score("a boosted-tree score of the output", score)
