"""Faults planted in a site, each of which the audit of the server's view must catch.

The audit's false-alarm rate is 1e-8.
"""

from unittest.mock import patch

import pytest

from epsilean.audit.report.server_view import audit_server_view

from support.mutation import Edit, mutated

SHARE = "vault.federation.gate.SiteGate.answer"
REPLY = "vault.federation.protocol.Site._answer"
MUTANTS = {
    # The total still has the curator's variance, as it would with continuous Gaussians.
    "no scaling by h": [
        Edit(
            SHARE,
            "honest = self._sharing.honest",
            "honest, variance_of = 1, lambda q: q.noise.sigma_squared / self._sharing.honest",
        )
    ],
    "a reused pad": [Edit(REPLY, "self._label.encode()", "self._run_label.encode()")],
    "a share drawn twice": [
        Edit(SHARE, "self._paid_for, ()", "self._paid_for, self._paid_for"),
        Edit(REPLY, "(Proposal, Closing)", "(Proposal, Closing, Approval)"),
    ],
}

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _no_crash():
    """An exception is an output to the auditor, so a mutant that only crashed could be caught."""
    with patch("epsilean.audit.runs.Raised", lambda *error: pytest.fail(str(error))):
        yield


@pytest.mark.theorem("federation_isZCDP", "sharedGaussian_isZCDP", "masks_reveal_total")
def test_the_server_sees_most_of_what_the_budget_allows_and_no_more():
    (finding,) = audit_server_view()
    assert finding.bound / 2 < finding.measured <= finding.bound


@pytest.mark.parametrize("name", MUTANTS)
def test_a_faulty_site_is_caught(name):
    with mutated(*MUTANTS[name]):
        (finding,) = audit_server_view()
    assert finding.is_unexpected
