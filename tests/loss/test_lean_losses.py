"""The loss of the compiled curator, measured from its answers alone.

Under one seed two neighbours get the same noise, so their answers differ by the exact shift. The
width of the noise is bounded from the empty cells, at a false-alarm rate of 1e-9 for each example.
"""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2

from epsilean import synthesize
from epsilean.lean import project

from support.lean_curator import executable
from support.loss import examples, loss_test, require_within
from support.mutation import Edit, mutated

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::UserWarning")]

CELLS, ALARM = 2_000, 1e-9
POWER = "sampled, at a false-alarm rate of 1e-9, and fails when ρ or ε is doubled"
NARROW_GAUSSIAN = Edit("vault.lean.wire._request", "noise.sigma_squared", "noise.sigma_squared / 2")
NARROW_LAPLACE = Edit("vault.lean.wire._request", "noise.scale", "noise.scale / 2")
DOUBLED_BUDGET = Edit("vault.lean.process._arguments", "amount.numerator", "2 * amount.numerator")
terms = st.fixed_dictionaries(
    {
        "neighbors": st.sampled_from(["add-remove", "replace"]),
        "rows_per_person": st.integers(1, 3),
        "insecure_seed": st.integers(0, 2**32),
    }
)


@pytest.fixture(autouse=True)
def built(monkeypatch):
    monkeypatch.setattr(project, "curator", lambda announce: executable())


def noisy_counts(values, **terms):
    schema = {"a": {"min": 0, "max": CELLS + 1, "integer": True}}
    release = synthesize(
        {"a": values}, schema=schema, queries="marginals:1", rows=1, curator="lean", **terms
    )
    return release._outcome.noisy.measured.counts


def shift_and_noise(**terms):
    group = terms["rows_per_person"]
    other = [0] + [1] * group * (terms["neighbors"] == "replace")
    first, second = noisy_counts([0] * (group + 1), **terms), noisy_counts(other, **terms)
    return first - second, first[2:]


@pytest.mark.theorem("leanCurator_private", power=POWER)
@loss_test(NARROW_GAUSSIAN, DOUBLED_BUDGET)
@examples(4)
@given(terms=terms, rho=st.floats(0.001, 0.02))
def test_the_process_stays_within_rho(terms, rho):
    shift, noise = shift_and_noise(rho=rho, **terms)
    # σ is at least 5, so the squares are distributed very nearly as a continuous Gaussian's.
    most_variance = (noise**2).sum() / chi2.ppf(ALARM, CELLS)
    require_within((shift**2).sum() / (2 * most_variance), rho)


@pytest.mark.theorem("leanCurator_private", power=POWER)
@loss_test(NARROW_LAPLACE, DOUBLED_BUDGET)
@examples(4)
@given(terms=terms, epsilon=st.floats(0.01, 0.1))
def test_the_process_stays_within_epsilon(terms, epsilon):
    shift, noise = shift_and_noise(epsilon=epsilon, **terms)
    # A magnitude plus 1 dominates an exponential variable of the same scale.
    most_scale = 2 * (np.abs(noise) + 1).sum() / chi2.ppf(ALARM, 2 * CELLS)
    require_within(np.abs(shift).sum() / most_scale, epsilon)


@pytest.mark.theorem("leanCurator_private")
@pytest.mark.parametrize(
    ("edit", "budget"), [(NARROW_GAUSSIAN, "rho"), (NARROW_LAPLACE, "epsilon")]
)
def test_python_cannot_narrow_the_noise_without_a_larger_budget(edit, budget):
    with mutated(edit), pytest.raises(ChildProcessError, match="refused"):
        noisy_counts([0], **{budget: 1})
