import hashlib
import json
import os

import pytest

from epsilean import InputError
from epsilean.release.saving import check_destination, save_release, write_folder


def test_the_receipt_holds_the_hash_of_every_other_file(tmp_path):
    folder = save_release(tmp_path / "a" / "b", {"outputs": {}}, {"x.csv": b"1", "y.png": b"2"})
    assert json.loads((folder / "receipt.json").read_text())["outputs"] == {
        name: hashlib.sha256((folder / name).read_bytes()).hexdigest()
        for name in ("x.csv", "y.png")
    }


def test_an_empty_folder_is_used_and_a_taken_one_is_refused(tmp_path):
    (tmp_path / "out").mkdir()
    write_folder(check_destination(tmp_path / "out"), {"x": b"1"})
    for taken in (tmp_path / "out", tmp_path / "out" / "x"):
        with pytest.raises(InputError, match="never overwritten"):
            check_destination(taken)
    with pytest.raises(InputError, match="Cannot write"):
        check_destination(tmp_path / "out" / "x" / "below-a-file")


def test_a_release_that_loses_the_race_for_its_folder_is_kept(tmp_path):
    write_folder(tmp_path / "out", {"x": b"first"})
    with pytest.raises(InputError, match="move it"):
        write_folder(tmp_path / "out", {"x": b"second"})
    assert sorted(file.read_bytes() for file in tmp_path.glob("*/x")) == [b"first", b"second"]
    assert (tmp_path / "out" / "x").read_bytes() == b"first"


def test_a_failed_write_leaves_nothing(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        write_folder(tmp_path / "out", {"x": b"1"})
    assert list(tmp_path.iterdir()) == []
