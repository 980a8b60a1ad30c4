"""What a site does with a server's messages, with no transport between them."""

import json
import time
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from epsilean.core import statistics as kinds
from epsilean.errors import BudgetExceeded, InputError
from epsilean.federation import wire
from epsilean.federation.keys import sign
from epsilean.federation.messages import REFUSAL, Approval, Closing, Roster, Words

from support.federation import COUNTS, MISDEEDS, Rogue, key_of, site_in_memory, write_federation

NAMES = ("north", "south", "west")


@pytest.fixture(scope="module")
def charter(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("federation"))
        yield write_federation(NAMES)


class Run:
    def __init__(self, charter, pace=0):
        self.charged, self.errors = [], []
        self.sites = [
            site_in_memory(charter, name, self.charged.append, pace) for name in charter.names
        ]
        self.server = Rogue(charter, [site.greeting for site in self.sites], self.deliver)

    def deliver(self, messages):
        return list(map(self.reply, self.sites, messages))

    def reply(self, site, message):
        try:
            return site.respond(message)
        except (InputError, BudgetExceeded) as error:
            self.errors.append(str(error))
            return REFUSAL

    def all_refused(self, replies, reason):
        assert replies == [REFUSAL] * len(NAMES)
        assert all(reason in error for error in self.errors), self.errors


def words(replies):
    return np.array([np.frombuffer(Words.model_validate_json(r).words, "<i8") for r in replies])


@pytest.mark.theorem("masks_cancel", "masks_reveal_total", "masks_hide_unfinished")
def test_words_look_random_until_every_site_has_answered(charter):
    _, _, replies = Run(charter).server.start().play_round()
    sent = words(replies)
    # Each of these 12 words is this small with probability 2**-31.
    assert (np.abs(np.vstack([sent, sent.sum(axis=0) - sent])) > 2**32).all()
    # Three rows, times h = 2, under three shares of σ = 2: this allows 8 standard deviations.
    assert np.abs(sent.sum(axis=0) - [0, 6]).max() < 28


@pytest.mark.theorem("federation_isZCDP")
@pytest.mark.parametrize("misdeed", MISDEEDS, ids=lambda misdeed: misdeed.__name__)
def test_every_site_refuses_a_misdeed_and_all_that_follows(charter, misdeed):
    run, (reason, has_answered) = Run(charter), MISDEEDS[misdeed]
    run.all_refused(misdeed(run.server), reason)
    assert len(run.charged) == len(NAMES) * has_answered
    for honest in (run.server.proposal(variance="1000000000"), Closing()):
        assert run.server.send(honest) == [REFUSAL] * len(NAMES)


def test_an_answer_is_never_given_twice(charter):
    run = Run(charter)
    _, approval, _ = run.server.start().play_round()
    run.all_refused(run.server.send(approval), "repeats an earlier one")


def test_an_earlier_rounds_signatures_approve_nothing_even_for_the_same_query(charter):
    run = Run(charter)
    _, approval, _ = run.server.start().play_round()
    run.server.send(run.server.proposal())
    run.all_refused(run.server.send(approval), "Not every site has signed")


@pytest.mark.parametrize("kept", [(0, 1), (0, 0, 0), (1, 0, 2), ()])
def test_an_approval_needs_each_sites_own_signature(charter, kept):
    run = Run(charter)
    signed = run.server.approval(run.server.send(run.server.start().proposal())).signatures
    partial = Approval(signatures=tuple(signed[site] for site in kept))
    run.all_refused(run.server.send(partial), "Not every site has signed")
    assert not run.charged


def test_the_roster_of_an_earlier_run_is_refused(charter):
    run = Run(charter)
    run.all_refused(run.server.send(Roster(greetings=Run(charter).server.greetings)), "this run")


@pytest.mark.parametrize("copied", [True, False], ids=["an honest site's", "of low order"])
def test_a_colluder_cannot_offer_a_key_that_makes_no_pad(charter, copied):
    run = Run(charter)
    first, *others = run.server.greetings
    session_key = others[0].session_key if copied else "00" * 32
    signature = sign(key_of(charter.names[0]), charter.agreement.greeting_label(session_key))
    planted = first.model_copy(update={"session_key": session_key, "signature": signature})
    assert run.server.send(Roster(greetings=(planted, *others))) == [REFUSAL] * len(NAMES)


def test_nothing_is_answered_after_the_close(charter):
    run = Run(charter)
    run.server.start().send(Closing())
    assert all(site.finished for site in run.sites)
    run.all_refused(run.server.send(run.server.proposal()), "out of turn")


ORIGIN = np.zeros((1, 2), np.int64)
CLIPPING = kinds.Clipping(ORIGIN, np.ones(1, np.int64))
UNANSWERED = {
    "codes": (kinds.MarginalCounts((2, 2), ((0,),)), "only the queries of k-means"),
    "a rule": (kinds.Nearest(ORIGIN), "malformed"),
    "another width": (kinds.ClusterCounts(kinds.Nearest(ORIGIN[:, :1])), "schema's 2 features"),
    "another unit": (kinds.PerClient(COUNTS, 1), "asks what no site answers"),
    "no sensitivity": (kinds.ClientSizes(np.ones(1, np.int64)), "asks what no site answers"),
    "many centres": (kinds.ClusterCounts(kinds.Nearest(ORIGIN.repeat(20_000, 0))), "centres"),
    "deep nesting": ("[" * 100_000, "malformed"),
    "no queries": ("[]", "malformed"),
}


@pytest.mark.parametrize("name", UNANSWERED)
def test_a_query_that_no_theorem_covers_is_refused_before_the_rows_are_touched(charter, name):
    run, (statistic, reason) = Run(charter), UNANSWERED[name]
    run.all_refused(run.server.send(run.server.start().proposal(statistic)), reason)


@pytest.mark.parametrize(
    "change",
    [
        {"variances": ["0"]},
        {"variances": ["-2"]},
        {"variances": ["1e999999999"]},
        {"variances": ["2", "2"]},
        {"seed": 1},
        {"schema": {}},
        {"neighbors": "replace"},
    ],
)
def test_a_server_sets_a_positive_variance_and_nothing_else(charter, change):
    run = Run(charter)
    message = json.loads(run.server.start().proposal().encode()) | change
    run.all_refused(run.server.send(json.dumps(message).encode()), "malformed")


@given(st.data())
def test_a_damaged_query_is_refused_or_answered_and_never_crashes_a_site(charter, data):
    text = wire.encode([kinds.ClusterSums(kinds.Nearest(ORIGIN), CLIPPING)])
    start = data.draw(st.integers(0, len(text)))
    insert = data.draw(
        st.sampled_from(["", "0", "-1", "1.5", "null", "[]", "{}", "true", "9" * 30])
    )
    damaged = text[:start] + insert + text[start + data.draw(st.integers(0, 8)) :]
    run = Run(charter)
    replies = run.server.send(run.server.start().proposal(damaged, "1000000000"))
    if REFUSAL not in replies:
        assert words(run.server.send(run.server.approval(replies))).shape == (3, 2)


@pytest.mark.parametrize(
    ("work", "fails", "expected"), [(0, False, 1), (0.7, True, 1), (2.5, False, 3)]
)
def test_an_answer_or_its_failure_leaves_on_the_beat(charter, monkeypatch, work, fails, expected):
    run, clock = Run(charter, pace=1), [0.0]
    approval = run.server.approval(run.server.send(run.server.start().proposal()))
    site = run.sites[0]

    def spend(seconds):
        clock[0] += seconds

    def answer():
        spend(work)
        if fails:
            raise MemoryError
        return np.zeros(2, np.int64)

    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    monkeypatch.setattr(time, "sleep", spend)
    monkeypatch.setattr(site._gate, "answer", answer)
    with suppress(MemoryError):
        site.respond(approval.encode())
    assert (clock[0], site.late_answers) == (pytest.approx(expected), expected > 1)
