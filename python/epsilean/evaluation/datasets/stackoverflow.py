"""Stack Overflow posts on two topics, with users as clients.

Clients are read from the first of these that exists: the pair's extracted files, the embedded
shards, or the dump. The shards' pickled indexes are never loaded, because a pickle can run code.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from epsilean.evaluation.datasets.embedding import Embedder
from epsilean.evaluation.datasets.files import (
    Store,
    checked_client,
    common_width,
    open_hdf5,
    read_clients,
    write_clients,
)
from epsilean.evaluation.datasets.population import Client, Population
from epsilean.evaluation.datasets.posts import Post, read_posts

DUMP_URL = "https://storage.googleapis.com/tff-datasets-public/stackoverflow.sqlite.lzma"
TOPICS = {
    "fb-hb": ("facebook", "hibernate"),
    "gith-pdf": ("github", "pdf"),
    "ml-math": ("machine-learning", "math"),
    "plt-cook": ("plot", "cookies"),
}
_DUMP_SPLITS = {"train": "train", "val": "heldout"}
_OFF_TOPIC = 2
_UNKNOWN_AUTHORS = (
    "the off-topic posts in server_data.hdf5 may be by clients; to replace them, restore an "
    "embedded shard or add --download"
)


class _Source:
    """The posts of every user, from the embedded shards if there are any, and else the dump."""

    def __init__(self, store: Store, topics: Sequence[str]) -> None:
        self._store = store
        self._topics = topics
        self._folder = store.root / "stackoverflow" / "embedded_data"
        self._dump = self._folder / "stackoverflow.sqlite"

    @property
    def is_available(self) -> bool:
        return bool(self._store.download or self._dump.exists() or self._shards("val", "train"))

    def _shards(self, *splits: str) -> list[tuple[str, Path]]:
        return [
            (split, path)
            for split in splits
            for path in sorted(self._folder.glob(f"embedded_stackoverflow_{split}_*.hdf5"))
        ]

    def _embedded_users(self, *splits: str) -> Iterator[tuple[str, list[list[str]], Any]]:
        """Yield each user, the tags of each post, and the embeddings, which are not yet read."""
        for split, path in self._shards(*splits):
            self._store.announce(f"Reading {path}")
            with open_hdf5(path) as file:
                for user, arrays in file[split].items():
                    tags = [joined.split("|") for joined in arrays["tags"].asstr("utf-8")[()]]
                    embeddings = arrays["embeddings"]
                    if embeddings.ndim != 2 or len(embeddings) != len(tags):
                        raise ValueError("a post has no embedding")
                    yield user, tags, embeddings

    @cached_property
    def _embedder(self) -> Embedder:
        return Embedder(self._store)

    def _posts(self, split: str, mentioning: Sequence[str] = ("",)) -> Iterator[Post]:
        dump = self._store.fetch(DUMP_URL, self._dump)
        # A model that will not load should fail before the long scan.
        _ = self._embedder
        self._store.announce(f"Reading the {split} posts in {dump}")
        return read_posts(dump, _DUMP_SPLITS[split], mentioning)

    def _embed(self, posts: Sequence[Post], labels: Sequence[int]) -> dict[str, Client]:
        if not posts:
            return {}
        self._store.announce(f"Embedding {len(posts):,} posts")
        rows, all_labels = self._embedder.embed([post.text for post in posts]), np.array(labels)
        by_user = defaultdict(list)
        for index, post in enumerate(posts):
            by_user[post.user].append(index)
        return {user: Client(rows[own], all_labels[own]) for user, own in by_user.items()}

    def clients(self, split: str) -> dict[str, Client]:
        """Return each user's posts whose first tag is one of the topics. The label says which."""
        topics = self._topics
        if not self._shards(split):
            posts = [post for post in self._posts(split, topics) if post.tags[0] in topics]
            return self._embed(posts, [topics.index(post.tags[0]) for post in posts])
        clients = {}
        for user, tags, embeddings in self._embedded_users(split):
            if own := [index for index, (first, *_) in enumerate(tags) if first in topics]:
                labels = np.array([topics.index(tags[index][0]) for index in own])
                clients[user] = Client(embeddings[own], labels)
        return clients

    def off_topic(self, count: int, clients: Collection[str]) -> dict[str, Client]:
        """Return the first `count` posts that have neither tag and are by no client."""
        unrelated = set(self._topics).isdisjoint
        if not self._shards("val", "train"):
            eligible = (
                p for p in self._posts("val") if p.user not in clients and unrelated(p.tags)
            )
            posts = list(islice(eligible, count))
            return self._embed(posts, [_OFF_TOPIC] * len(posts))
        found = {}
        for user, tags, embeddings in self._embedded_users("val", "train"):
            own = [index for index, each in enumerate(tags) if unrelated(each)][:count]
            if own and user not in clients:
                found[user] = Client(embeddings[own], np.full(len(own), _OFF_TOPIC))
                count -= len(own)
            if not count:
                break
        return found


def load_stackoverflow(
    store: Store, pair: str, *, typical_rows: int, other_rows: int, seed: int
) -> Population:
    """The server's rows are by users who are no client, for training or for validation.

    Its typical rows come from validation users, each of whom then leaves the validation set.
    """
    source = _Source(store, TOPICS[pair])
    folder = store.root / "stackoverflow" / "topic_extracted_data" / pair
    splits = []
    for split in _DUMP_SPLITS:
        path = folder / f"{split}_users.hdf5"
        if not path.exists():
            write_clients(path, split, "embeddings", source.clients(split))
        splits.append(read_clients(path, split, "embeddings"))
    training, validation = splits
    clients = {**validation, **training}

    others, flaw = _other_rows(source, folder, other_rows, clients), None
    if others is None:
        others = _unattributed_rows(folder / "server_data.hdf5", clients)
        flaw = _UNKNOWN_AUTHORS
    held = [client.rows for client in (*training.values(), *validation.values())]
    empty = np.empty((0, common_width(held + others, folder)), np.float32)

    typical = empty
    outsiders = sorted(validation.keys() - training.keys())
    for index in np.random.default_rng(seed).permutation(len(outsiders)):
        if len(typical) < typical_rows:
            typical = np.concatenate([typical, validation.pop(outsiders[index]).rows])
    server_rows = np.concatenate(
        [typical[:typical_rows], np.concatenate([empty, *others])[:other_rows]]
    )
    return Population(list(training.values()), list(validation.values()), server_rows, 1.0, flaw)


def _other_rows(
    source: _Source, folder: Path, count: int, clients: Collection[str]
) -> list[NDArray[Any]] | None:
    """Return off-topic rows by known users, or None if only `server_data.hdf5` has any."""
    path = folder / "off_topic_users.hdf5"

    def cached() -> list[NDArray[Any]]:
        users = read_clients(path, "/", "embeddings") if path.exists() else {}
        return [posts.rows for user, posts in users.items() if user not in clients]

    rows = cached()
    if sum(map(len, rows)) >= count or (rows and not source.is_available):
        return rows
    if not source.is_available and (folder / "server_data.hdf5").exists():
        return None
    write_clients(path, "/", "embeddings", source.off_topic(count, clients))
    return cached()


def _unattributed_rows(path: Path, clients: dict[str, Client]) -> list[NDArray[Any]]:
    """Read the server file of the paper's code, without the rows that it copied from clients."""
    with open_hdf5(path) as file:
        rows, labels = checked_client(file["server_x"][()], file["server_y"][()])
    held = {row.tobytes() for client in clients.values() for row in client.rows.astype(np.float32)}
    copied = np.array([row.tobytes() in held for row in rows.astype(np.float32)], dtype=bool)
    return [rows[(labels == _OFF_TOPIC) & ~copied]]
