"""Every privacy claim that code implements has a loss test, whose power is shown on each run."""

import ast
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from epsilean.lean import citations

from support.loss import LossExceeded, examples, loss_test, require_within
from support.mutation import DOUBLED_GAUSSIAN_RHO

ROOT = Path(__file__).parents[2]


def privacy_claims(source):
    """Name the claims whose statements speak of a definition of privacy."""
    claims = re.findall(r"^theorem (\S+)(.*?)(?=^/-|^end |\Z)", source, re.MULTILINE | re.DOTALL)
    return {name for name, text in claims if re.search(r"\bIs(ZCDP|\w*DP)\b", text)}


def claims_with_power(source):
    """Name the claims of the tests that state their power. Each must also show it."""
    claims = set()
    for test in ast.walk(ast.parse(source)):
        calls = [c for c in getattr(test, "decorator_list", ()) if isinstance(c, ast.Call)]
        marks = [c for c in calls if any(keyword.arg == "power" for keyword in c.keywords)]
        shown = {ast.unparse(call.func) for call in calls if call.args or call.keywords}
        assert not marks or {"loss_test", "given"} <= shown, f"{test.name} does not show its power"
        claims |= {ast.literal_eval(name) for mark in marks for name in mark.args}
    return claims


@pytest.mark.slow
def test_every_privacy_claim_that_code_implements_has_a_loss_test():
    claims = privacy_claims((ROOT / "Proofs" / "Claims.lean").read_text(encoding="utf-8"))
    implemented = claims & set(citations.scan(ROOT)["code"])
    assert {"curator_isZCDP", "netRun_isPureDP", "filter_isApproxDP"} <= implemented
    sources = (file.read_text(encoding="utf-8") for file in ROOT.glob("tests/**/test_*.py"))
    assert implemented - set().union(*map(claims_with_power, sources)) == set()


def test_a_mark_counts_only_with_a_mutant_that_shows_its_power():
    marked = '@pytest.mark.theorem("a", power="much")\n{}@given(x)\ndef test_a(x): ...'
    assert claims_with_power(marked.format("@loss_test(edit)\n")) == {"a"}
    assert claims_with_power('@pytest.mark.theorem("a")\ndef test_a(): ...') == set()
    with pytest.raises(AssertionError, match="does not show its power"):
        claims_with_power(marked.format(""))


@pytest.mark.parametrize(
    ("loss", "error", "words"), [(0, AssertionError, "no power"), (2, LossExceeded, "loss is 2")]
)
def test_a_loss_test_fails_if_it_is_blind_or_its_bound_is_broken(loss, error, words):
    @loss_test(DOUBLED_GAUSSIAN_RHO)
    @examples(1)
    @given(st.just(1))
    def test(bound):
        require_within(loss, bound)

    with pytest.raises(error, match=words):
        test()
