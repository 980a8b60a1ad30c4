"""A site's end of the transport. It only dials out, and it sends only what its gate gives it."""

import socket
import time
from collections.abc import Iterator
from contextlib import suppress
from queue import SimpleQueue
from threading import Timer
from typing import Any, Protocol

import grpc

from epsilean.errors import InputError
from epsilean.federation import tls
from epsilean.federation.charter import Charter
from epsilean.federation.keys import SigningKey
from epsilean.federation.messages import MAX_MESSAGE_BYTES, REFUSAL

_RETRY_SECONDS = 0.2
_GOODBYE_SECONDS = 2
_OPTIONS = [
    *tls.CHANNEL_OPTIONS,
    ("grpc.default_authority", tls.HOST_NAME),
    # A site reaches the address that it was given, and nothing else.
    ("grpc.enable_http_proxy", 0),
    ("grpc.service_config_disable_resolution", 1),
    # A second try would repeat the greeting.
    ("grpc.enable_retries", 0),
]
_ENDED = "The server ended the run before it was complete. Its own terminal says why."
# The server's own words are never shown, so it cannot put instructions on a site's terminal.
_CAUSES = {
    grpc.StatusCode.ABORTED: _ENDED,
    grpc.StatusCode.FAILED_PRECONDITION: "The server holds a different charter. Compare the "
    "fingerprint above with the server's, and use copies of one charter and one schema.",
    grpc.StatusCode.ALREADY_EXISTS: "A site with this key is already connected, or the run has "
    "begun. Check that no other site uses this key.",
    grpc.StatusCode.RESOURCE_EXHAUSTED: "Refused a message that is larger than the limit of "
    f"{MAX_MESSAGE_BYTES >> 20} MiB.",
}


class Responder(Protocol):
    @property
    def greeting(self) -> bytes: ...

    @property
    def finished(self) -> bool: ...

    def respond(self, message: bytes) -> bytes: ...


def take_part(site: Responder, charter: Charter, key: SigningKey, address: str) -> None:
    """Carry a site's messages until the server has made its release, or raise."""
    _await_port(address, charter.timeout)
    credentials = grpc.ssl_channel_credentials(
        tls.trust_anchors([charter.server]), *tls.identity(key)
    )
    outbox: SimpleQueue[bytes | None] = SimpleQueue()
    outbox.put(site.greeting)
    with grpc.secure_channel(f"dns:///{address}", credentials, _OPTIONS) as channel:
        call = channel.stream_stream(f"/{tls.SERVICE}/{tls.METHOD}")(iter(outbox.get, None))
        try:
            # The server may itself wait for a whole timeout, for another site.
            for message in _messages(call, 2 * charter.timeout):
                try:
                    outbox.put(site.respond(message))
                except Exception:
                    # Whatever went wrong, the server learns the same.
                    outbox.put(REFUSAL)
                    with suppress(InputError):
                        next(_messages(call, _GOODBYE_SECONDS), None)
                    raise
        finally:
            outbox.put(None)
    if not site.finished:
        raise InputError(_ENDED)


def _await_port(address: str, seconds: float) -> None:
    """Wait for the server to start. Once it listens, any failure is final."""
    target, deadline = tls.split_address(address, "--server"), time.monotonic() + seconds
    while True:
        try:
            return socket.create_connection(target, seconds).close()
        except (OSError, UnicodeError) as error:
            if not isinstance(error, ConnectionRefusedError) or time.monotonic() > deadline:
                raise InputError(
                    f"Cannot reach a server at {address}: {error}. Check the address, and that the "
                    "server has started."
                ) from None
        time.sleep(_RETRY_SECONDS)


def _messages(call: Any, seconds: float) -> Iterator[bytes]:
    """Yield the server's messages, waiting at most `seconds` for each."""
    lost = (
        "Could not keep a connection to the server. Either it has stopped, or its key is not the "
        "one in this charter, or its own charter does not list this site."
    )
    while True:
        started, deadline = time.monotonic(), Timer(seconds, call.cancel)
        deadline.start()
        try:
            message = next(call, None)
        except grpc.RpcError as error:
            if time.monotonic() - started >= seconds:
                raise InputError(f"The server was silent for {seconds:g} s.") from None
            raise InputError(_CAUSES.get(error.code(), lost)) from None
        finally:
            deadline.cancel()
        if message is None:
            return
        lost = "Lost the connection to the server before the run was complete."
        yield message
