"""What the server and a site say to each other, as JSON. The server speaks, and a site replies.

| The server sends | A site replies |
|---|---|
| (nothing yet) | `Greeting` |
| `Roster` | `Signature`, on the run's label |
| `Proposal` | `Signature`, on the round's label |
| `Approval` | `Words` |
| `Closing` | `Signature`, on the closing label |

In place of any reply a site may send `REFUSAL`, and it then sends nothing more.
"""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, TypeAdapter

# These hold the largest round that the limits on features and clusters allow.
MAX_MESSAGE_BYTES = 32 << 20
MAX_WORDS = 1 << 21
MAX_QUERIES = 16

REFUSAL = b'{"type":"refusal"}'

Hex32 = Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$")]
Hex64 = Annotated[str, StringConstraints(pattern="^[0-9a-f]{128}$")]
_Variance = Annotated[str, StringConstraints(pattern="^[1-9][0-9]{0,79}(/[1-9][0-9]{0,79})?$")]


class Message(BaseModel):
    model_config = ConfigDict(
        strict=True, extra="forbid", frozen=True, ser_json_bytes="base64", val_json_bytes="base64"
    )

    def encode(self) -> bytes:
        return self.model_dump_json().encode()


class Greeting(Message):
    """A site's fresh X25519 key for one run, signed together with its charter."""

    site: Hex32
    session_key: Hex32
    signature: Hex64


class Signature(Message):
    signature: Hex64


class Words(Message):
    """The masked answers to a round's queries, end to end, as little-endian words of 64 bits."""

    words: bytes


class Roster(Message):
    type: Literal["roster"] = "roster"
    greetings: tuple[Greeting, ...]


class Proposal(Message):
    """Queries for the round that follows the label `after`. `statistics` is `wire`'s text."""

    type: Literal["proposal"] = "proposal"
    after: Hex32
    statistics: str
    variances: tuple[_Variance, ...] = Field(min_length=1, max_length=MAX_QUERIES)


class Approval(Message):
    """Every site's signature on the round's label, in the roster's order."""

    type: Literal["approval"] = "approval"
    signatures: tuple[Hex64, ...]


class Closing(Message):
    type: Literal["closing"] = "closing"


Request = Roster | Proposal | Approval | Closing
REQUESTS: TypeAdapter[Request] = TypeAdapter(Annotated[Request, Field(discriminator="type")])
