"""Small real releases, and ways to tamper with their receipts."""

import json
import warnings
from fractions import Fraction

import numpy as np

from epsilean import FederatedKMeans, KMeans, synthesize, tabulate
from epsilean.verification.receipt_model import RecordedQuery, RecordedRelease

_RNG = np.random.default_rng(0)
POINTS = _RNG.normal(np.tile([[2, 2], [8, 8]], (200, 1)), 0.3)
PUBLIC = POINTS[::15] + 0.01
BITS = _RNG.integers(0, 2, (100, 2))
BIT_SCHEMA = {"a": {"values": ["0", "1"]}, "b": {"values": ["0", "1"]}}


def release(folder, method, **terms):
    """Make a release and save it. Return its receipt's path."""
    with warnings.catch_warnings(action="ignore"):
        if method in ("net", "marginals"):
            made = synthesize(
                BITS, schema=BIT_SCHEMA, queries="marginals:1", method=method, rows=10, **terms
            )
            return made.save(folder) / "receipt.json"
        if method == "federated":
            model = FederatedKMeans(2, bounds=(0, 10), **terms)
            model.fit(np.array_split(POINTS, 20), public_data=PUBLIC)
        else:
            model = KMeans(2, bounds=(0, 10), method=method, **terms).fit(POINTS)
    return model.save(folder) / "receipt.json"


def release_of_persons(folder, method, **terms):
    """Make a release from 100 persons, most with several rows. Return its receipt's path."""
    rng = np.random.default_rng(1)
    visits = {"id": rng.integers(100, size=400), "x": POINTS[:, 0], "y": POINTS[:, 1]}
    schema = {"x": {"min": 0, "max": 10, "bins": 4}, "y": {"min": 0, "max": 10, "bins": 4}}
    terms = {"person": "id", **terms}
    with warnings.catch_warnings(action="ignore"):
        if method == "tabulate":
            estimates = ["persons", "mean:x", "median:y"]
            made = tabulate(visits, schema=schema, estimates=estimates, **terms)
        elif method == "split":
            made = KMeans(2, bounds=dict.fromkeys("xy", (0, 10)), **terms).fit(visits)
        else:
            made = synthesize(visits, schema=schema, method=method, rows=10, **terms)
    return made.save(folder) / "receipt.json"


def edit(path, change):
    """Rewrite a receipt after `change` has altered its document in place."""
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))
    return path


def put(*keys, to):
    """Return a change that sets one field, to a value or to a function of the old one."""

    def change(document):
        for key in keys[:-1]:
            document = document[key]
        document[keys[-1]] = to(document[keys[-1]]) if callable(to) else to

    return change


def times(factor):
    return lambda text: str(Fraction(text) * Fraction(factor))


def each(*changes):
    return lambda document: [change(document) for change in changes]


def as_version_1(document):
    """Drop all that version 1 did not record."""
    document["version"] = 1
    del document["guarantee"]["person"]
    for name in RecordedRelease.SINCE:
        del document[name]
    for query in document["queries"]:
        for name in RecordedQuery.SINCE:
            del query[name]
