"""Sites that trust their server put their rows on the server's lattice."""

import numpy as np

from epsilean.clustering.features import FeatureSpace
from epsilean.core.queries import Relation
from epsilean.core.statistics import Clipping, ClusterSums, Nearest
from epsilean.tables.schema import load_schema
from epsilean.vault.engines.clients import ClientEngine
from epsilean.vault.engines.sites import SitesEngine
from epsilean.vault.site import site_join, site_totals


def test_a_site_stretches_each_column_by_its_weight(tmp_path):
    schema = load_schema({"x": {"min": 0, "max": 9, "weight": 5}, "y": {"min": 0, "max": 9}})
    rows, path, state = np.array([[1, 8], [2, 9]]), tmp_path / "site.csv", {}
    path.write_text("x,y\n1,8\n2,9\n")

    def exchange(action, request, length):
        return [{"join": site_join, "totals": site_totals}[action](path, request, state, print)]

    origin = np.zeros((1, 2), np.int64)
    sums = [ClusterSums(Nearest(origin), Clipping(origin, np.array([2**14])))]
    here = ClientEngine([FeatureSpace.box(schema).lattice.encode(rows)])
    there = SitesEngine(exchange, schema, Relation(), None)
    assert there.totals(sums)[0].tolist() == here.totals(sums)[0].tolist()
