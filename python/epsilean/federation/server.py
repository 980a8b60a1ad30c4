"""The server's side of the protocol. It is trusted for nothing, and sees only noisy totals."""

from collections.abc import Sequence
from math import prod
from typing import Any, Protocol, TypeVar

import numpy as np
from pydantic import ValidationError

from epsilean.core.arrays import IntArray
from epsilean.core.queries import Query
from epsilean.core.sharing import variance_of
from epsilean.errors import InputError
from epsilean.federation import labels, wire
from epsilean.federation.keys import has_signed
from epsilean.federation.messages import (
    REFUSAL,
    Approval,
    Closing,
    Greeting,
    Message,
    Proposal,
    Roster,
    Signature,
    Words,
)
from epsilean.links import implements
from epsilean.text import quoted

_Reply = TypeVar("_Reply", bound=Message)


class Relay(Protocol):
    """Carries bytes between the server and the sites. Lists are in the roster's order."""

    def greetings(self) -> list[bytes]: ...

    def exchange(self, message: bytes) -> list[bytes]: ...


class SiteFailed(InputError):
    """A site left, refused or broke the protocol, so the run is over."""


def greeted_by(agreement: labels.Agreement, message: bytes) -> int | None:
    """Return the place in the roster of the site that signed a greeting under this charter."""
    try:
        greeting = Greeting.model_validate_json(message)
    except ValidationError:
        return None
    label = agreement.greeting_label(greeting.session_key)
    if greeting.site in agreement.roster and has_signed(greeting.site, label, greeting.signature):
        return agreement.roster.index(greeting.site)
    return None


class Coordinator:
    """Takes the sites through the protocol of `messages`, and keeps what they signed."""

    def __init__(self, agreement: labels.Agreement, names: Sequence[str], relay: Relay) -> None:
        self._agreement, self._names, self._relay = agreement, names, relay
        self._rounds: list[dict[str, object]] = []
        greetings = tuple(map(Greeting.model_validate_json, relay.greetings()))
        self._session_keys = [greeting.session_key for greeting in greetings]
        self._label = agreement.run_label(self._session_keys)
        self._signatures(Roster(greetings=greetings), "at the start")

    @implements("masks_cancel")
    def total(self, queries: Sequence[Query]) -> IntArray:
        statistics = wire.encode([query.statistic for query in queries])
        variances = tuple(str(variance_of(query)) for query in queries)
        proposal = Proposal(after=self._label, statistics=statistics, variances=variances)
        digest = labels.digest(statistics)
        self._label = labels.round_label(self._label, digest, labels.recorded(queries))
        self._rounds.append({"queries": len(queries), "sha256": digest})
        when = f"in round {len(self._rounds)}"
        approval = Approval(signatures=self._signatures(proposal, when))
        total = np.zeros(sum(prod(query.statistic.shape) for query in queries), np.uint64)
        for name, reply in zip(self._names, self._replies(approval, Words, when), strict=True):
            if len(reply.words) != total.nbytes:
                raise SiteFailed(f"Site {quoted(name)} sent the wrong number of words {when}.")
            total += np.frombuffer(reply.words, "<u8")
        return total.view(np.int64)

    def close(self) -> dict[str, Any] | None:
        self._label = labels.closing_label(self._label)
        return {
            "roster": list(self._agreement.roster),
            "session_keys": self._session_keys,
            "rounds": self._rounds,
            "signatures": list(self._signatures(Closing(), "at the close")),
        }

    def _signatures(self, request: Message, when: str) -> tuple[str, ...]:
        signatures = tuple(reply.signature for reply in self._replies(request, Signature, when))
        for name, key, signature in zip(
            self._names, self._agreement.roster, signatures, strict=True
        ):
            if not has_signed(key, self._label, signature):
                raise SiteFailed(f"Site {quoted(name)} signed something else {when}.")
        return signatures

    def _replies(self, request: Message, kind: type[_Reply], when: str) -> list[_Reply]:
        replies = []
        for name, reply in zip(self._names, self._relay.exchange(request.encode()), strict=True):
            if reply == REFUSAL:
                raise SiteFailed(f"Site {quoted(name)} refused {when}. Its own terminal says why.")
            try:
                replies.append(kind.model_validate_json(reply))
            except ValidationError:
                raise SiteFailed(f"Site {quoted(name)} sent a malformed reply {when}.") from None
        return replies
