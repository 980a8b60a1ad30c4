"""Reads posts from TensorFlow Federated's SQLite dump of Stack Overflow, without TensorFlow."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from epsilean.errors import InputError

_LENGTH_DELIMITED = 2


class Post(NamedTuple):
    user: str
    tags: list[str]
    text: str


def _varint(data: bytes, start: int) -> tuple[int, int]:
    """Return a protocol buffer's variable-length integer, and the position after it."""
    value = 0
    for count, byte in enumerate(data[start : start + 10]):
        value |= (byte & 0x7F) << (7 * count)
        if byte < 0x80:
            return value, start + count + 1
    raise ValueError("a record ends in the middle of a number")


def _fields(message: bytes, number: int) -> Iterator[bytes]:
    """Yield the values of one field, from a message that holds only strings and messages."""
    position = 0
    while position < len(message):
        key, position = _varint(message, position)
        length, position = _varint(message, position)
        if key & 7 != _LENGTH_DELIMITED or position + length > len(message):
            raise ValueError("a record is not a tf.train.Example")
        if key >> 3 == number:
            yield message[position : position + length]
        position += length


def _text_features(example: bytes) -> dict[bytes, str]:
    """Return the features of a serialized `tf.train.Example` that are strings."""
    return {
        b"".join(_fields(entry, 1)): value.decode(errors="replace")
        for features in _fields(example, 1)
        for entry in _fields(features, 1)
        for feature in _fields(entry, 2)
        for strings in _fields(feature, 1)
        for value in _fields(strings, 1)
    }


def read_posts(dump: Path, split: str, mentioning: Sequence[str] = ("",)) -> Iterator[Post]:
    """Yield a split's posts, user by user, skipping records that hold none of the given words.

    SQLite does that skipping, which spares Python most of the dump.
    """
    wanted = " OR ".join(["instr(serialized_example_proto, ?)"] * len(mentioning))
    query = (
        "SELECT client_id, serialized_example_proto FROM examples "
        f"WHERE split_name = ? AND ({wanted}) ORDER BY client_id, rowid"
    )
    try:
        with closing(sqlite3.connect(f"{dump.resolve().as_uri()}?mode=ro", uri=True)) as database:
            for user, example in database.execute(query, [split, *map(str.encode, mentioning)]):
                features = _text_features(example)
                yield Post(str(user), features[b"tags"].split("|"), features[b"tokens"])
    except (sqlite3.Error, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{dump} is not TensorFlow Federated's dump of Stack Overflow: {error}. "
            "Delete it, and run the command again with --download."
        ) from None
