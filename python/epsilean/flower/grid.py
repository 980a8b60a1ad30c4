"""Carries the server's requests to the sites, and their masked answers back, through Flower."""

import re
import time
from collections.abc import Mapping
from typing import Any

from flwr.app import ConfigRecord, Message, RecordDict
from flwr.common.constant import ErrorCode
from flwr.serverapp import Grid

from epsilean.errors import InputError

RECORD = "epsilean"
DEFAULT_TIMEOUT = 600
_POLL_SECONDS = 0.25


class GridExchange:
    """Waits for `n_sites`. Any that fails, leaves or is silent for `timeout` s ends the run."""

    def __init__(self, grid: Grid, n_sites: int, timeout: float = DEFAULT_TIMEOUT) -> None:
        self._grid, self._timeout = grid, timeout
        self._round = 0
        self._sites = self._wait_for_sites(n_sites)

    def _wait_for_sites(self, n_sites: int) -> list[int]:
        deadline = time.monotonic() + self._timeout
        while len(sites := sorted(self._grid.get_node_ids())) < n_sites:
            if time.monotonic() > deadline:
                break
            time.sleep(_POLL_SECONDS)
        if len(sites) != n_sites:
            raise InputError(
                f"Expected {n_sites} sites, but {len(sites)} connected. Start one SuperNode for "
                "each site, or correct the setting `sites`."
            )
        return sites

    def __call__(self, action: str, request: Mapping[str, Any], length: int) -> list[bytes]:
        """Send every site the same request, and return an answer of `length` bytes from each."""
        self._round = request.get("round", 0)
        content = RecordDict({RECORD: ConfigRecord(dict(request))})
        messages = [Message(content, site, f"query.{action}") for site in self._sites]
        sent = [name for name in self._grid.push_messages(messages) if name]
        if len(sent) < len(messages):
            raise InputError("Flower could not send to every site. Check the SuperLink's log.")
        awaited = dict(zip(sent, self._sites, strict=True))
        answers, deadline = [], time.monotonic() + self._timeout
        while True:
            for reply in self._grid.pull_messages(list(awaited)):
                site = awaited.pop(reply.metadata.reply_to_message_id)
                answers.append(self._read(reply, site, length))
            if not awaited:
                return answers
            if gone := set(awaited.values()) - set(self._grid.get_node_ids()):
                raise self._failure(min(gone), "dropped out.")
            if time.monotonic() > deadline:
                silence = f"did not answer within {self._timeout:g} seconds."
                raise self._failure(min(awaited.values()), silence)
            time.sleep(_POLL_SECONDS)

    def _read(self, reply: Message, site: int, length: int) -> bytes:
        if reply.has_error():
            if reply.error.code == ErrorCode.NODE_UNAVAILABLE:
                raise self._failure(site, "dropped out.")
            # Flower wraps an exception's text as <class '...'>:<'text'>.
            reason = re.sub(r"(?s)^<class .*?>:<'(.*)'>$", r"\1", reply.error.reason or "")
            raise self._failure(site, f"failed: {reason}")
        record: Mapping[str, object] = reply.content.config_records.get(RECORD, ConfigRecord())
        answer = record.get("answer")
        if not isinstance(answer, bytes) or len(answer) != length:
            raise self._failure(
                site, "sent an answer of the wrong shape. Does it run this version of epsilean?"
            )
        return answer

    def _failure(self, site: int, what: str) -> InputError:
        stage = f"In round {self._round}" if self._round else "While joining"
        return InputError(
            f"{stage}, site {site} {what} A release needs every site in every round: "
            "mend that site, and run again."
        )
