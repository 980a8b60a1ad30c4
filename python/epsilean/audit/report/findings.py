"""A measurement set beside the bound that it should respect."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from epsilean.audit.bounds import LowerBound, lower_bound
from epsilean.audit.runs import Mechanism

# Of each sampled measurement. The report makes fewer than a hundred.
FALSE_ALARM = 1e-8


@dataclass(frozen=True)
class Finding:
    """`measured` is None when a check failed before it had a figure.

    `fault` names a source's fault that was reproduced, and that should exceed its bound. Every
    other finding is about our own code.
    """

    title: str
    method: Literal["sampling", "replay", "exact"]
    claims: tuple[str, ...]
    quantity: str
    bound: float
    measured: float | None
    detail: str
    fault: str | None = None

    @property
    def exceeds(self) -> bool:
        return self.measured is None or self.measured > self.bound

    @property
    def is_unexpected(self) -> bool:
        """Our code exceeded its bound, or the auditor missed a known fault."""
        return self.exceeds != (self.fault is not None)


@dataclass(frozen=True)
class Outcome:
    """How one part of the audit ended. The page lists these first."""

    name: str
    outcome: Literal["passed", "failed", "skipped"]
    detail: str


Check = Callable[..., list[Finding]]


def figures(name: str, claimed: float, found: LowerBound) -> dict[str, Any]:
    """Return the fields of a finding on a claimed "epsilon" or "rho"."""
    at_delta = f" at δ = {found.delta:g}" if found.delta else ""
    return {
        "quantity": f"ε{at_delta}" if name == "epsilon" else "ρ",
        "bound": claimed,
        "measured": found.epsilon_lower if name == "epsilon" else found.rho_lower,
        "detail": f"From {found.samples:,} runs on each input: {found.evidence}.",
    }


def sampled(
    title: str,
    mechanism: Mechanism,
    pair: tuple[Any, Any],
    samples: int,
    delta: float = 0,
    **proved: dict[str, float],
) -> list[Finding]:
    """Audit once, and compare with each bound. `epsilon` and `rho` map claims to their bounds."""
    found, findings = lower_bound(mechanism, *pair, samples, 1 - FALSE_ALARM, delta), []
    for name, bounds in proved.items():
        for bound in dict.fromkeys(bounds.values()):
            claims = tuple(claim for claim, value in bounds.items() if value == bound)
            findings.append(Finding(title, "sampling", claims, **figures(name, bound, found)))
    return findings
