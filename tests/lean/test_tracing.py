import socket
import sys

import pytest

from epsilean.lean import index, tracing

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.version_info >= (3, 13), reason="lean-dojo needs Python < 3.13"),
]

CLAIM = "exponentialMechanism_isPureDP"


@pytest.fixture(scope="module")
def files():
    return ["Proofs/Claims.lean", index.claims()[CLAIM]["proof"]["file"]]


@pytest.fixture(scope="module")
def traced(lean, files):
    def refuse(*_):
        raise AssertionError("tracing must stay offline")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket.socket, "connect", refuse)
        patch.setattr(socket, "getaddrinfo", refuse)
        return tracing.trace(files)


def test_names_and_positions_agree_with_leans_own_index(traced, files):
    claims = index.claims().values()
    in_claims = {name for name, theorem in traced.items() if theorem["file"] == files[0]}
    assert in_claims == {claim["position"]["name"] for claim in claims}
    positions = [c[key] for c in claims for key in ("position", "proof") if c[key]["file"] in files]
    for position in positions:
        theorem = traced[position["name"]]
        assert (theorem["file"], theorem["end_line"]) == (position["file"], position["end_line"])
        # Lean's range starts at the docstring, and lean-dojo's at the keyword.
        assert position["line"] <= theorem["line"] <= position["end_line"]


def test_a_claim_rests_on_its_theorem_whose_steps_are_traced(traced):
    claim = index.claims()[CLAIM]
    assert claim["proof"]["name"] in traced[claim["position"]["name"]]["premises"]
    steps = [step for theorem in traced.values() for step in theorem["steps"]]
    assert any(step["after"] == "no goals" for step in steps)
    assert all("⊢" in step["before"] for step in steps)


def test_a_saved_trace_is_found_again(traced, tmp_path, monkeypatch):
    monkeypatch.setenv("EPSILEAN_CACHE", str(tmp_path))
    assert tracing.saved() is None
    tracing.save(traced)
    assert tracing.saved() == traced
