"""The sources' faults. Each audit is seeded here, and has a false-alarm rate of 1e-8."""

import pytest

from epsilean.audit.report import faults


@pytest.mark.slow
@pytest.mark.theorem("erratum_zcdp_not_pureDP", "erratum_two_clusters_change")
@pytest.mark.parametrize("fault", faults.ALL)
def test_a_sources_fault_is_caught_and_its_repair_is_not(fault):
    (broken,), (repaired,) = fault(), fault(repaired=True)
    assert broken.measured > 1.5 * broken.bound
    assert not broken.is_unexpected
    assert repaired.measured <= repaired.bound
    # Were the auditor to miss the fault like this, the command would fail.
    assert repaired.is_unexpected
