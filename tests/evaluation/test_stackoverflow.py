import json
import lzma
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from epsilean.errors import InputError
from epsilean.evaluation.datasets import stackoverflow
from epsilean.evaluation.datasets.embedding import Embedder
from epsilean.evaluation.datasets.files import Store
from epsilean.evaluation.datasets.posts import read_posts
from epsilean.evaluation.datasets.stackoverflow import load_stackoverflow

from support.commands import run
from support.paper_data import serve, write_dump, write_hdf5, write_model

# Post i has the text "wi", which the test model embeds as the unit vector i.
POSTS = [
    ("train", "01", "github|git"),
    ("train", "01", "java"),
    ("train", "02", "pdf"),
    ("train", "01", "pdf|c#"),
    ("train", "03", "java|pdf"),
    ("train", "04", "github-pages"),
    ("heldout", "05", "github"),
    ("heldout", "05", "java"),
    ("heldout", "05", "pdf"),
    ("heldout", "06", "pdf"),
    ("heldout", "06", "pdf"),
    ("heldout", "07", "java|github"),
    ("heldout", "07", "java"),
    ("heldout", "08", "python"),
    ("test", "09", "github"),
]
WORDS = [f"w{index}" for index in range(len(POSTS))]
VECTORS = np.eye(len(POSTS), dtype=np.float32)
EMBEDDED = "stackoverflow/embedded_data"
EXTRACTED = "stackoverflow/topic_extracted_data/gith-pdf"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return write_model(tmp_path_factory.mktemp("model"), WORDS)


def make_dump(path):
    write_dump(path, [(*post, word) for post, word in zip(POSTS, WORDS, strict=True)])
    return path


def make_shards(root):
    """Write the layout of the paper's code, with two shards for each split."""
    shards = {}
    for split, user in dict.fromkeys((split, user) for split, user, _ in POSTS):
        own = [index for index, post in enumerate(POSTS) if post[1] == user]
        split = split.replace("heldout", "val")
        shards.setdefault(f"embedded_stackoverflow_{split}_{int(user) % 2}.hdf5", {}).update(
            {
                f"{split}/{user}/embeddings": VECTORS[own],
                f"{split}/{user}/tags": [POSTS[index][2] for index in own],
            }
        )
    for name, arrays in shards.items():
        write_hdf5(root / EMBEDDED / name, arrays)


def load(store, other_rows=2):
    return load_stackoverflow(store, "gith-pdf", typical_rows=1, other_rows=other_rows, seed=0)


def indices(rows):
    return rows.argmax(axis=1).tolist()


def assert_split_soundly(population):
    training = [(indices(rows), labels.tolist()) for rows, labels in population.training]
    assert training == [([0, 3], [0, 1]), ([2], [1])]
    typical, *others = indices(population.server_rows)
    (remaining,) = population.validation
    assert (typical, indices(remaining.rows)) in [(6, [9, 10]), (9, [6, 8])]
    assert sorted(others) == [12, 13]
    assert population.flaw is None


def test_the_dump_is_downloaded_unpacked_and_split_by_user(tmp_path, monkeypatch, model):
    packed = lzma.compress(make_dump(tmp_path / "dump").read_bytes(), lzma.FORMAT_ALONE)
    root = tmp_path / "data"
    with serve({"/dump.lzma": packed}) as (address, requests):
        monkeypatch.setattr(stackoverflow, "DUMP_URL", f"{address}/dump.lzma")
        with pytest.raises(InputError, match="Add --download"):
            load(Store(root, model=model))
        assert_split_soundly(load(Store(root, download=True, model=model)))
    assert requests == ["/dump.lzma"]
    shutil.rmtree(root / EMBEDDED)
    assert_split_soundly(load(Store(root)))


@pytest.mark.parametrize("body", [lzma.compress(bytes(range(256)) * 99)[:-40], b"<html>" * 9])
def test_a_damaged_download_leaves_no_dump(tmp_path, monkeypatch, model, body):
    with serve({"/dump.lzma": body}) as (address, _):
        monkeypatch.setattr(stackoverflow, "DUMP_URL", f"{address}/dump.lzma")
        with pytest.raises(InputError, match="Cannot download"):
            load(Store(tmp_path, download=True, model=model))
    assert not list(tmp_path.rglob("*.*"))


def test_embedded_shards_give_the_same_split_without_a_model(tmp_path):
    make_shards(tmp_path)
    assert_split_soundly(load(Store(tmp_path)))


def test_asking_for_more_server_rows_finds_more_but_none_by_a_client(tmp_path):
    make_shards(tmp_path)
    assert len(load(Store(tmp_path), other_rows=1).server_rows) == 2
    assert sorted(indices(load(Store(tmp_path), other_rows=99).server_rows)[1:]) == [5, 12, 13]


def make_reference_output(root):
    """The paper's code copies training rows to the server, and takes posts by any user."""
    for split, users in {
        "train": {"01": [0, 3], "02": [2]},
        "val": {"05": [6, 8], "06": [9, 10]},
    }.items():
        arrays = {}
        for user, own in users.items():
            arrays[f"{split}/{user}/embeddings"] = VECTORS[own]
            arrays[f"{split}/{user}/labels"] = [int("pdf" in POSTS[index][2]) for index in own]
        write_hdf5(root / EXTRACTED / f"{split}_users.hdf5", arrays)
    server = {"server_x": VECTORS[[0, 2, 3, 1, 5]], "server_y": [0, 1, 2, 2, 2]}
    write_hdf5(root / EXTRACTED / "server_data.hdf5", server)


def test_the_reference_server_file_is_ignored_when_posts_have_known_users(tmp_path):
    make_reference_output(tmp_path)
    make_shards(tmp_path)
    assert_split_soundly(load(Store(tmp_path)))


def test_the_reference_server_file_alone_loses_its_client_rows_and_voids_the_guarantee(tmp_path):
    make_reference_output(tmp_path)
    assert indices(load(Store(tmp_path), other_rows=9).server_rows)[1:] == [1, 5]
    assert load(Store(tmp_path), other_rows=0).flaw is None

    flags = ["--dataset=stackoverflow", "--K=2", "--fedlloyds_num_iterations=0"]
    result = run("experiment", *flags, "--data", tmp_path, "--out", tmp_path / "out")
    assert "may be by clients" in result.stdout
    assert "only 6 of the 140 server rows" in result.stderr
    results = json.loads((tmp_path / "out/results.json").read_text())["results"]
    assert [entry["epsilon"] for entry in results] == [None, None]


def test_a_file_that_is_not_hdf5_is_named(tmp_path):
    make_reference_output(tmp_path)
    (tmp_path / EXTRACTED / "val_users.hdf5").write_text("text")
    with pytest.raises(InputError, match=r"val_users\.hdf5 is not an HDF5 file"):
        load(Store(tmp_path))


def test_long_and_accented_posts_are_read_whole(tmp_path):
    text = "déjà vu " * 5000
    write_dump(tmp_path / "dump", [("train", "7", "a|b", text), ("train", "8", "c", "")])
    posts = list(read_posts(tmp_path / "dump", "train"))
    assert posts == [("7", ["a", "b"], text), ("8", ["c"], "")]


@pytest.mark.parametrize("record", ["substr(serialized_example_proto, 1, 30)", "x'ff'", "x''", "7"])
def test_a_damaged_record_is_refused(tmp_path, record):
    with closing(sqlite3.connect(make_dump(tmp_path / "dump"))) as database, database:
        database.execute(f"UPDATE examples SET serialized_example_proto = {record}")
    with pytest.raises(InputError, match="is not TensorFlow Federated's dump"):
        list(read_posts(tmp_path / "dump", "train"))


def test_an_embedding_is_the_normalized_mean_of_at_most_256_tokens(tmp_path, model):
    texts = ["w0 w0 w0 w1 w1 w1 w1", "w2 " * 256 + "w3", *["w4"] * 40, "w5"]
    rows = Embedder(Store(tmp_path, model=model)).embed(texts)
    expected = [0.6 * VECTORS[0] + 0.8 * VECTORS[1], *VECTORS[[2, *[4] * 40, 5]]]
    np.testing.assert_allclose(rows, expected, atol=1e-6)


def test_a_missing_model_is_explained(tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"needs tokenizer\.json"):
        Embedder(Store(tmp_path, model=tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match="Add --download"):
        Embedder(Store(tmp_path))
