import numpy as np

from epsilean import FederatedKMeans
from epsilean.algorithms.feddp import adaptive
from epsilean.evaluation.mixture import gaussian_mixture


def test_clients_weigh_the_server_rows_on_the_scale_of_their_steps(monkeypatch):
    # On a smaller scale, real weights fall below a threshold meant for noise, and lose clusters.
    weigh, totals = adaptive.weigh_server_rows, []

    def recording(*arguments):
        totals.append((weights := weigh(*arguments)).sum())
        return weights

    monkeypatch.setattr(adaptive, "weigh_server_rows", recording)
    mixture = gaussian_mixture(n_clients=400, rows_per_client=50)
    model = FederatedKMeans(10, unit="client", rho=1, insecure_seed=0)
    model.fit(mixture.clients, mixture.server_rows)
    np.testing.assert_allclose(totals, [400 * 50], rtol=0.6)
